#include "testbench/sweep/row_format.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "testbench/run/planning.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

// A hash comes last, so that a torn line never passes for a whole one.
constexpr auto result_columns = std::to_array<std::string_view>({"name",
                                                                 "count",
                                                                 "matmul_operand",
                                                                 "chip",
                                                                 "planner",
                                                                 "rule",
                                                                 "steps",
                                                                 "bound",
                                                                 "evidence",
                                                                 "verified",
                                                                 "error",
                                                                 "output_bytes",
                                                                 "hbm_bytes",
                                                                 "workspace_bytes",
                                                                 "total_us",
                                                                 "cycles",
                                                                 "device_us",
                                                                 "status",
                                                                 "retry",
                                                                 "version",
                                                                 "workload",
                                                                 "point",
                                                                 "case",
                                                                 "cases",
                                                                 "l2",
                                                                 "set",
                                                                 "rtl",
                                                                 "transfers",
                                                                 "notes",
                                                                 "content",
                                                                 "build",
                                                                 "inputs"});

std::string for_each_kernel(const Result& result, std::string KernelResult::* field) {
  std::string text;
  for (const KernelResult& kernel : result.kernels) {
    text += (text.empty() ? "" : " + ") + kernel.*field;
  }
  return text;
}

void add_column(std::vector<std::string>& columns, std::string_view column) {
  if (std::ranges::find(columns, column) == columns.end()) columns.emplace_back(column);
}

}  // namespace

bool is_csv_path(std::string_view path) { return to_lower(path).ends_with(".csv"); }

RowFormat::RowFormat(const Sweep& sweep, bool csv) : sweep_(sweep) {
  if (!csv) return;
  for (const SweepAxis& axis : sweep.grid().axes()) columns_.push_back(axis.field());
  for (const std::string_view column : result_columns) add_column(columns_, column);
}

void RowFormat::adopt(const SavedLayout& layout) {
  if (columns_.empty()) return;
  for (const std::string& column : columns_) {
    if (std::ranges::count(layout.keys, column) == 0) fail("it has no column '{}'", column);
  }
  for (const std::string& column : layout.keys) add_column(columns_, column);
  titles_ = layout.titles;
}

std::string RowFormat::header() const {
  return columns_.empty() ? "" : titles_ + csv_row(columns_);
}

std::string RowFormat::opening() const {
  return columns_.empty() ? sweep_.row_opening() : header();
}

std::string RowFormat::line(std::size_t row, const Result& result) const {
  nlohmann::ordered_json json = sweep_.row_to_json(row, result);
  if (columns_.empty()) return json_line(json);
  json["steps"] = result.ok() || !result.plan.steps.empty() ? plan_summary(result.plan) : "";
  json["bound"] = for_each_kernel(result, &KernelResult::bound);
  json["evidence"] = for_each_kernel(result, &KernelResult::evidence);
  return csv_line(json);
}

std::string RowFormat::line(const SavedRecord& record) const {
  if (columns_.empty() != !record.json_text.empty()) {
    fail("a file of rows is CSV if its name ends in .csv, and otherwise JSON Lines");
  }
  return columns_.empty() ? std::string(record.json_text) + '\n' : csv_line(record.fields);
}

std::string RowFormat::csv_line(const nlohmann::json& fields) const {
  std::vector<std::string> cells;
  for (const std::string& column : columns_) {
    const nlohmann::json value = fields.value(column, nlohmann::json());
    // In ASCII, a list or an object passes through csv_row unchanged.
    cells.push_back(value.is_string() ? value.get<std::string>()
                    : value.is_null()
                        ? ""
                        : value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }
  return csv_row(cells);
}

}  // namespace npusim
