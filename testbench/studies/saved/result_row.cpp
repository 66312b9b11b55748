#include "testbench/studies/saved/result_row.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

using nlohmann::json;

constexpr std::string_view step_separator = " + ";

const json& list_in(Fields& fields, std::string_view key) {
  static const json none = json::array();
  const json* list = fields.find(key);
  if (list != nullptr && !list->is_array()) fail("{} must be a list", key);
  return list != nullptr ? *list : none;
}

Fields entry_of(const json& entry, const std::string& list) {
  if (!entry.is_object()) fail("{} must be a list of objects", list);
  return Fields(entry, list + ".");
}

double amount(Fields& fields, std::string_view key) {
  const double value = fields.has(key) ? fields.number(key) : 0;
  if (value < 0) fail("{} is negative", key);
  return value;
}

std::string core_ranges(const json& list) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < list.size(); first = ++last) {
    const auto core = [&](std::size_t at) { return to_number(list[at]).value_or(0); };
    while (last + 1 < list.size() && core(last + 1) == core(last) + 1) ++last;
    ranges.push_back(fmt::format("{}", core(first)));
    if (last > first) ranges.back() += fmt::format("-{}", core(last));
  }
  return ranges.empty() ? "none" : fmt::format("{}", fmt::join(ranges, ","));
}

RowConditions read_conditions(Fields& fields) {
  RowConditions conditions{.version = fields.text_or_empty("version"),
                           .chip = fields.text_or_empty("chip"),
                           .planner = fields.text_or_empty("planner"),
                           .l2 = to_lower(fields.text_or_empty("l2"))};
  if (const json* settings = fields.find("set")) {
    for (const auto& [key, value] : settings->items()) conditions.settings[key] = value_text(value);
  }
  if (fields.has("rtl")) conditions.rtl = core_ranges(list_in(fields, "rtl"));
  if (fields.has("transfers")) conditions.transfers = fields.flag("transfers") ? "on" : "off";
  return conditions;
}

template <class Enum>
std::optional<Enum> named(Fields& fields, const char* key) {
  const std::string text = fields.text_or_empty(key);
  return text.empty() ? std::nullopt : std::optional(parse_name<Enum>(key, excerpt(text)));
}

void read_steps(Fields& fields, ResultRow& row) {
  row.whole_plan = std::to_string(fields.integer_or("base", 0));
  for (const json& step : list_in(fields, "steps")) {
    if (!row.steps.empty()) row.steps += step_separator;
    row.steps += entry_of(step, "steps").text("op");
    const json leaves = step.flatten();
    for (const auto& [path, value] : leaves.items()) row.whole_plan += path + value_text(value);
  }
  for (const json& entry : list_in(fields, "kernels")) {
    Fields kernel = entry_of(entry, "kernels");
    row.kernels.push_back({kernel.text("op"), named<Bound>(kernel, "bound"),
                           named<Evidence>(kernel, "evidence"), amount(kernel, "us")});
  }
}

std::vector<std::string> split_steps(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(step_separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + step_separator.size()));
  }
  return parts;
}

// CSV has one cell for all steps, and one for the evidence of all kernels. A lone step may have
// two kernels, of which the first only clears its memory.
void read_joined_steps(Fields& fields, ResultRow& row) {
  row.whole_plan = row.steps = fields.text("steps");
  const std::vector<std::string> ops = split_steps(row.steps);
  for (const std::string& evidence : split_steps(fields.text_or_empty("evidence"))) {
    const std::size_t step = std::min(row.kernels.size(), ops.size() - 1);
    row.kernels.push_back({.op = ops.empty() ? "" : ops[step],
                           .evidence = parse_name<Evidence>("evidence", excerpt(evidence))});
  }
}

}  // namespace

std::string value_text(const json& value) {
  if (const std::optional<double> number = to_number(value)) return fmt::format("{}", *number);
  return value.is_string() ? value.get<std::string>() : json_excerpt(value);
}

std::string ResultRow::main_bound() const {
  const auto longest = std::ranges::max_element(kernels, {}, &KernelRow::us);
  return longest == kernels.end() || !longest->bound ? "" : std::string(name_of(*longest->bound));
}

ResultRow read_result_row(const json& object) {
  Fields fields(object);
  ResultRow row{.name = fields.text("name"),
                .content = fields.text_or_empty("content"),
                .status = parse_name<Status>("status", excerpt(fields.text("status"))),
                .error = fields.text_or_empty("error"),
                .count = fields.integer_or("count", 1),
                .matmul_operand = fields.flag("matmul_operand"),
                .conditions = read_conditions(fields),
                .output_bytes = fields.integer_or("output_bytes", 0)};
  if (row.count < 0) fail("count is negative");
  if (fields.has("verified")) row.verified = fields.flag("verified");
  if (row.ok() && row.verified == false) row.status = Status::mismatch;
  for (const json& note : list_in(fields, "notes")) row.notes.push_back(value_text(note));
  const bool joined = fields.has("steps") && fields.find("steps")->is_string();
  (joined ? read_joined_steps : read_steps)(fields, row);
  if (!row.ok()) return row;
  row.cycles = fields.integer("cycles");
  if (row.cycles < 0) fail("cycles is negative");
  row.device_us = amount(fields, "device_us");
  row.total_us = amount(fields, "total_us");
  return row;
}

ResultRow result_row(const Result& result) { return read_result_row(result_to_json(result)); }

}  // namespace npusim
