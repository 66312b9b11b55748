#include "testbench/studies/sweep/saved_sweep.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

std::string settings_and_conditions(const Conditions& conditions) {
  std::string text;
  for (const std::string& setting : conditions.settings) text += setting + ", ";
  return text + conditions_text(conditions);
}

}  // namespace

std::size_t SavedSweep::saved_rows() const {
  return std::ranges::count_if(cells,
                               [](const SweepCell& cell) { return cell.status.has_value(); });
}

void SweepReader::add(const SavedRecord& record) {
  Fields fields(record.fields);
  ResultRow row = read_timed_row(record.fields);
  const std::int64_t item = fields.integer("case");
  if (item < 0) fail("case is negative");
  const std::int64_t cases = std::max(item + 1, fields.integer_or("cases", 0));
  const std::string identity = fields.text("workload") + fields.text_or_empty("options");
  if (identity_.empty()) identity_ = identity;
  if (identity != identity_)
    fail("this row is from another sweep: its workload, chip or options differ");
  const std::size_t draw = draw_field(fields, "draw");
  draw_count_ = std::max({draw_count_, draw, draw_field(fields, "draws")});

  const std::size_t point = points_.add(record, row);
  rows_.resize(std::max(rows_.size(), point + 1));
  SweepCell& cell = rows_[point].cells[{draw, item}];
  if (cell.status && cell.status != Status::error) return;
  // Before there were sequences, all of a row's time was its copy's.
  if (!fields.has("copy_us")) row.copy_us = row.device_us;
  cell = {row.status, {row.device_us, row.total_us, row.copy_us}, row.cycles};
  case_count_ = std::max<std::size_t>(case_count_, cases);
  const bool designed = records_design(record.fields);
  cases_[item] = {row.count, row.matmul_operand, designed ? fields.text_or_empty("model") : ""};
  if (row.ok() || !names_.contains(item)) names_[item] = {row.name, row.is_step()};
  if (draw == 0 && row.ok()) {
    rows_[point].details[item] = {read_limits(record.fields, row),
                                  designed ? fields.integer_or("bytes_in_flight", 0) : 0};
    if (row.conditions.unrecorded.empty())
      rows_[point].conditions.insert(settings_and_conditions(row.conditions));
    rows_[point].chips.insert(row.conditions.chip.substr(0, row.conditions.chip.rfind('@')));
  }
  if (row.status != Status::error)
    builds_.insert(row.conditions.version + fields.text_or_empty("build"));
  if (!row.ok() && first_failure_.empty()) first_failure_ = row.error;
  if (draw == 0) footnotes_.add(row);
}

// Older rows name no model, but their cases' names may.
std::vector<SweepCase> SweepReader::cases_with_models() const {
  std::vector<CaseName> names;
  for (const auto& [item, name] : names_) names.push_back(name);
  const std::vector<std::string> by_name = models_within(names, "the workload");
  std::vector<SweepCase> cases(case_count_);
  auto named = by_name.begin();
  for (const auto& [item, facts] : cases_) {
    cases[item] = facts;
    if (facts.model.empty()) cases[item].model = *named;
    ++named;
  }
  return cases;
}

SavedSweep SweepReader::finish(const SavedLayout& layout) const {
  auto [grid, numbers, base] = points_.arrange(layout.keys, case_count_, draw_count_);
  SavedSweep sweep{
      .grid = std::move(grid), .cases = cases_with_models(), .footnotes = footnotes_, .base = base};
  sweep.planned_rows = points_.planned() * case_count_ * (draw_count_ + 1);
  sweep.cells.resize(sweep.grid.row_count());
  std::int64_t failed = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    for (const auto& [place, cell] : rows_[i].cells) {
      sweep.cells[sweep.grid.row_at({place.first, numbers[i], place.second})] = cell;
      if (cell.status != Status::ok) ++failed;
    }
    for (const auto& [item, details] : rows_[i].details)
      sweep.details[sweep.grid.row_at({0, numbers[i], item})] = details;
    if (numbers[i] == base && rows_[i].conditions.size() == 1)
      sweep.base_conditions = *rows_[i].conditions.begin();
    if (rows_[i].chips.size() != 1) continue;
    if (numbers[i] == base) sweep.base_chip = *rows_[i].chips.begin();
    if (numbers[i] + 1 == sweep.grid.point_count()) sweep.last_chip = *rows_[i].chips.begin();
  }
  if (sweep.last_chip == sweep.base_chip) sweep.last_chip.clear();
  if (failed > 0) {
    sweep.remarks.push_back(
        fmt::format("{} failed. The first: {}", counted(failed, "row"), first_failure_));
  }
  if (builds_.size() > 1) {
    sweep.remarks.push_back(
        fmt::format("The rows are from {} builds of the program.", builds_.size()));
  }
  return sweep;
}

SavedSweep load_sweep(const std::string& path) {
  SweepReader reader;
  return reader.finish(read_saved_file(read_text_file(path, max_saved_file_bytes), path,
                                       [&](const SavedRecord& record) { reader.add(record); }));
}

}  // namespace npusim
