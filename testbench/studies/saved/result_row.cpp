#include "testbench/studies/saved/result_row.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

using nlohmann::json;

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

// Leaves the value as it is, and returns false, if the row lacks the key.
template <class T>
bool read_field(Fields& fields, std::string_view key, T& value) {
  if (!fields.has(key) || *fields.find(key) == json("")) return false;
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::optional<bool>>) {
    value = fields.flag(key);
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (fields.number(key) < 0) fail("{} is negative", key);
    if constexpr (std::is_integral_v<T>) value = fields.integer(key);
    if constexpr (std::is_floating_point_v<T>) value = fields.number(key);
  } else if constexpr (std::is_same_v<T, CoreList>) {
    for (const json& core : list_in(fields, key))
      value.push_back(to_dims(json::array({core}), key).front());
  } else {
    parse_word(key, fields.text(key), value);
  }
  return true;
}

void read_conditions(Fields& fields, RowConditions& conditions) {
  conditions.version = fields.text_or_empty("version");
  conditions.chip = fields.text_or_empty("chip");
  if (const json* settings = fields.find("set")) {
    for (const auto& [key, value] : settings->items()) {
      conditions.settings.push_back(key + "=" + value_text(value));
    }
  }
  const auto read = [&](const Condition& condition, auto& value) {
    if (!read_field(fields, condition.key, value)) conditions.unrecorded.insert(condition.key);
  };
  for_each_condition(read, conditions);
}

KernelRow read_kernel(const json& entry) {
  Fields fields = entry_of(entry, "kernels");
  KernelRow kernel{fields.text("op")};
  read_field(fields, "us", kernel.us);
  read_field(fields, "start_us", kernel.start_us);
  read_field(fields, "stream", kernel.stream);
  kernel.from = read_provenance(fields);
  for_each_kernel_field(kernel, [&](auto key, auto& value) { read_field(fields, key, value); });
  return kernel;
}

void read_steps(Fields& fields, ResultRow& row) {
  row.whole_plan = std::to_string(fields.integer_or("base", 0));
  for (const json& step : list_in(fields, "steps")) {
    if (!row.steps.empty()) row.steps += step_separator;
    row.steps += entry_of(step, "steps").text("op");
    const json leaves = step.flatten();
    for (const auto& [path, value] : leaves.items()) row.whole_plan += path + value_text(value);
  }
  for (const json& entry : list_in(fields, "kernels")) row.kernels.push_back(read_kernel(entry));
}

std::vector<std::string> split_steps(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(step_separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + step_separator.size()));
  }
  return parts;
}

// Undoes flatten_row. A lone step may have two kernels, of which the first only clears its memory.
void read_joined_steps(Fields& fields, ResultRow& row) {
  row.whole_plan = row.steps = fields.text("steps");
  json kernels = json::array();
  for_each_kernel_field(KernelRow(), [&](auto key, const auto&) {
    std::size_t index = 0;
    for (const std::string& cell : split_steps(fields.text_or_empty(key)))
      kernels[index++][key] = cell;
  });
  const std::vector<std::string> ops = split_steps(row.steps);
  for (json& kernel : kernels) {
    kernel["op"] = ops.empty() ? "" : ops[std::min(row.kernels.size(), ops.size() - 1)];
    row.kernels.push_back(read_kernel(kernel));
  }
}

}  // namespace

std::string value_text(const json& value) {
  if (const std::optional<double> number = to_number(value)) return fmt::format("{}", *number);
  return value.is_string() ? value.get<std::string>() : json_excerpt(value);
}

std::string RowConditions::text(const Condition& condition) const {
  std::string text;
  const auto take = [&](const Condition& other, const auto& value) {
    if (other.key == condition.key && !unrecorded.contains(other.key)) text = condition_text(value);
  };
  for_each_condition(take, *this);
  return text;
}

std::string ResultRow::main_bound() const {
  const auto longest = std::ranges::max_element(kernels, {}, &KernelRow::us);
  return longest == kernels.end() || longest->us == 0 ? "" : condition_text(longest->bound);
}

std::string ResultRow::steps_in_short() const {
  if (split_steps(steps).size() <= most_listed_steps) return steps;
  return counted(std::ssize(kernels), "kernel");
}

ResultRow read_result_row(const json& object) {
  Fields fields(object);
  ResultRow row{.name = fields.text("name"),
                .status = parse_name<Status>("status", excerpt(fields.text("status"))),
                .error = fields.text_or_empty("error")};
  read_conditions(fields, row.conditions);
  for (const json& note : list_in(fields, "notes")) row.notes.push_back(value_text(note));
  const bool joined = fields.has("steps") && fields.find("steps")->is_string();
  (joined ? read_joined_steps : read_steps)(fields, row);
  read_field(fields, "verified", row.verified);
  if (row.ok() && row.verified == false) row.status = Status::mismatch;
  if (row.ok()) row.cycles = fields.integer("cycles");
  for (const char* key : {"total_us", "device_us"}) {
    if (double us = 0; row.ok() && !read_field(fields, key, us)) row.lacking_time = key;
  }
  for_each_result_field(row, [&](auto key, auto& value, bool if_ok) {
    if (row.ok() || !if_ok) read_field(fields, key, value);
  });
  for (KernelRow& kernel : row.kernels) {
    if (kernel.from == Provenance()) kernel.from = {row.line, row.module};
  }
  return row;
}

ResultRow read_timed_row(const json& object) {
  ResultRow row = read_result_row(object);
  if (!row.lacking_time.empty()) fail("{} is missing", row.lacking_time);
  return row;
}

ResultRow result_row(const Result& result) { return read_result_row(result_to_json(result)); }

}  // namespace npusim
