#include "testbench/studies/sweep/saved_sweep.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

bool may_be_axis(std::string_view field) {
  return field == "base_chip" || is_case_condition(field) || is_parameter_field(field);
}

// A sweep writes its axes before the name, but every row has the conditions.
bool is_surely_axis(const std::vector<std::string>& keys, const std::string& field) {
  return !is_case_condition(field) &&
         std::ranges::find(keys, field) < std::ranges::find(keys, "name");
}

// Joined shards show the values in no useful order.
void sort_if_numbers(std::vector<std::string>& values) {
  const auto number = [](const std::string& value) { return to_number(value); };
  if (std::ranges::all_of(values, [&](const auto& value) { return number(value).has_value(); })) {
    std::ranges::sort(values, {}, number);
  }
}

}  // namespace

std::size_t SavedSweep::saved_rows() const {
  return std::ranges::count_if(cells,
                               [](const SweepCell& cell) { return cell.status.has_value(); });
}

void SweepReader::add(const SavedRecord& record) {
  Fields fields(record.fields);
  ResultRow row = read_result_row(record.fields);
  const std::string hash = fields.text("point");
  const std::int64_t item = fields.integer("case");
  if (item < 0) fail("case is negative");
  const std::int64_t cases = std::max(item + 1, fields.integer_or("cases", 0));
  const std::string identity = fields.text("workload") + fields.text_or_empty("options");
  if (identity_.empty()) identity_ = identity;
  if (identity != identity_)
    fail("this row is from another sweep: its workload, chip or options differ");
  // Values may have been added since the first rows were saved.
  planned_points_ = std::max<std::size_t>(
      planned_points_, std::max<std::int64_t>(fields.integer_or("points", 0), 0));
  const std::size_t draw = draw_field(fields, "draw");
  draw_count_ = std::max({draw_count_, draw, draw_field(fields, "draws")});

  std::map<std::string, std::string> values;
  for (const auto& [key, value] : record.fields.items()) {
    if (!may_be_axis(key)) continue;
    values[key] = value_text(value);
    std::erase_if(row.conditions.settings,
                  [start = key + "="](const std::string& it) { return it.starts_with(start); });
  }
  const auto [known, added] = points_by_hash_.try_emplace(hash, points_.size());
  if (added) points_.push_back({values});
  Point& point = points_[known->second];
  std::erase_if(point.values, [&](const auto& entry) {
    const auto& [key, value] = entry;
    if (values[key] != value && is_surely_axis(record.layout.keys, key)) {
      fail("{} is '{}', but '{}' in an earlier row of this point", key, values[key], value);
    }
    return values[key] != value;
  });

  SweepCell& cell = point.cells[{draw, item}];
  if (cell.status && cell.status != Status::error) return;
  cell = {row.status, {row.device_us, row.total_us}, row.cycles};
  case_count_ = std::max<std::size_t>(case_count_, cases);
  cases_[item] = {row.count, row.matmul_operand};
  if (row.status != Status::error)
    builds_.insert(row.conditions.version + fields.text_or_empty("build"));
  if (!row.ok() && first_failure_.empty()) first_failure_ = row.error;
  if (draw == 0) footnotes_.add(row);
}

// Any other field is an axis if it tells points apart, as one that a spreadsheet moved does.
std::vector<SweepAxis> SweepReader::find_axes(const std::vector<std::string>& keys) const {
  std::vector<SweepAxis> axes;
  std::vector<std::string> places(points_.size());
  const auto distinct = [](const auto& all) { return std::set(all.begin(), all.end()).size(); };
  for (const std::string& key : keys) {
    const auto has_it = [&](const Point& point) { return point.values.contains(key); };
    if (points_.empty() || !std::ranges::all_of(points_, has_it)) continue;
    SweepAxis axis{key == "base_chip" ? "chip" : key};
    std::set<std::string> seen;
    std::vector<std::string> finer = places;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const std::string& value = points_[i].values.at(key);
      finer[i] += value + '\n';
      if (seen.insert(value).second) axis.values.push_back(value);
    }
    if (!is_surely_axis(keys, key) && distinct(finer) == distinct(places)) continue;
    sort_if_numbers(axis.values);
    axes.push_back(axis);
    places = finer;
  }
  if (distinct(places) < points_.size()) {
    fail("the rows are from several sweeps, with other chips or options at the same values");
  }
  return axes;
}

SavedSweep SweepReader::finish(const SavedLayout& layout) const {
  SavedSweep sweep{.grid = SweepGrid(find_axes(layout.keys), case_count_, draw_count_),
                   .footnotes = footnotes_};
  const std::vector<SweepAxis>& axes = sweep.grid.axes();
  sweep.planned_rows = planned_points_ * case_count_ * (draw_count_ + 1);
  sweep.cases.resize(case_count_);
  for (const auto& [item, facts] : cases_) sweep.cases[item] = facts;

  std::vector<std::size_t> numbers(points_.size());
  for (const SweepAxis& axis : axes) {
    std::map<std::string_view, std::size_t> index_of;
    for (const std::string& value : axis.values) index_of.emplace(value, index_of.size());
    for (std::size_t i = 0; i < points_.size(); ++i) {
      numbers[i] = numbers[i] * axis.values.size() + index_of[points_[i].values.at(axis.field())];
    }
  }
  sweep.cells.resize(sweep.grid.row_count());
  std::int64_t failed = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    for (const auto& [place, cell] : points_[i].cells) {
      sweep.cells[sweep.grid.row_at({place.first, numbers[i], place.second})] = cell;
      if (cell.status != Status::ok) ++failed;
    }
  }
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
