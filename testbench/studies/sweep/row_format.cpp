#include "testbench/studies/sweep/row_format.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

// The order that scripts and spreadsheets rely on. Any other field of a result follows these.
constexpr std::string_view first_columns =
    "name count matmul_operand chip planner rule steps bound evidence verified error output_bytes "
    "hbm_bytes workspace_bytes total_us cycles device_us status retry version workload point case "
    "cases points options l2 set rtl transfers notes content";

void add_column(std::vector<std::string>& columns, std::string_view column) {
  if (std::ranges::find(columns, column) == columns.end()) columns.emplace_back(column);
}

}  // namespace

bool is_csv_path(std::string_view path) { return to_lower(path).ends_with(".csv"); }

RowFormat::RowFormat(const Sweep& sweep, bool csv) : sweep_(sweep) {
  if (!csv) return;
  for (const std::string& key : sweep.grid().keys()) columns_.push_back(field_of_key(key));
  std::istringstream words{std::string(first_columns)};
  for (std::string column; words >> column;) add_column(columns_, column);
  for (const auto& field : sample_flat_row().items()) add_column(columns_, field.key());
  columns_.insert(columns_.end(), {"limits", "copy_limits", "copy_kernels", "model", "design",
                                   "change", "knobs", "base_point", "bytes_in_flight"});
  // A hash comes last, so that a torn line never passes for a whole one.
  columns_.insert(columns_.end(), {"draw", "draws", "build", "inputs"});
}

void RowFormat::adopt(const SavedLayout& layout) {
  if (columns_.empty()) return;
  for (const std::string& column : columns_) {
    if (std::ranges::count(layout.keys, column) == 0) fail("it has no column '{}'", column);
  }
  const std::int64_t own_columns = std::ssize(columns_);
  for (const std::string& column : layout.keys) add_column(columns_, column);
  added_columns_.assign(columns_.begin() + own_columns, columns_.end());
  titles_ = layout.titles;
}

void RowFormat::keep_added_cells(std::size_t row, const SavedRecord& record) {
  for (const std::string& column : added_columns_) {
    added_cells_[row][column] = cell_text(record.fields.at(column));
  }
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
  flatten_row(json);
  if (added_cells_.contains(row)) json.update(nlohmann::ordered_json(added_cells_.at(row)));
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
  for (const std::string& column : columns_)
    cells.push_back(cell_text(fields.value(column, nlohmann::json())));
  return csv_row(cells);
}

}  // namespace npusim
