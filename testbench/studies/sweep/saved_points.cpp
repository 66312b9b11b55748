#include "testbench/studies/sweep/saved_points.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/base_chip.hpp"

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
void sort_if_numbers(SweepAxis& axis) {
  std::map<std::string, std::vector<double>> numbers;
  for (const std::string& value : axis.values) {
    for (const std::string& part : axis.parts(value)) {
      const std::optional<double> number = to_number(part);
      if (!number) return;
      numbers[value].push_back(*number);
    }
  }
  std::ranges::sort(axis.values, {}, [&](const std::string& value) { return numbers[value]; });
}

// Older rows do not say what held without --vary, but it was most likely the defaults.
std::string likely_own_value(const std::string& key, const std::string& chip) {
  if (key == "chip") return std::string(default_chip_name);
  const bool known = std::ranges::count(chip_parameters(), key, &Parameter::key) > 0;
  if (is_parameter_key(key) && !(known && is_chip_preset(chip))) return "";
  return common_values({key}, {Case{.chip = is_chip_preset(chip) ? chip : ""}}, {}).at(key);
}

}  // namespace

bool records_design(const nlohmann::json& fields) {
  return fields.contains("base_point") && fields.contains("knobs");
}

void SavedPoints::read_design(Fields& fields) {
  design_ = parse_name<SweepDesign>("design", excerpt(fields.text("design")));
  base_hash_ = fields.text("base_point");
  const nlohmann::json* knobs = fields.find("knobs");
  if (knobs == nullptr || !knobs->is_array()) fail("knobs must be a list");
  knobs_.clear();
  for (const nlohmann::json& knob : *knobs) {
    const std::string text = value_text(knob);
    const std::size_t equals = text.find('=');
    if (equals == text.npos) fail("each of knobs must be KEY=VALUE");
    knobs_.push_back({.key = text.substr(0, equals), .own = text.substr(equals + 1)});
  }
}

std::size_t SavedPoints::add(const SavedRecord& record, ResultRow& row) {
  Fields fields(record.fields);
  const bool designed = records_design(record.fields);
  // Values may have been added since the first rows were saved, and the base may be among them.
  const std::size_t planned = std::max<std::int64_t>(fields.integer_or("points", 0), 0);
  if (designed && (planned > planned_ || knobs_.empty())) read_design(fields);
  planned_ = std::max(planned_, planned);
  if (chip_name_.empty()) chip_name_ = row.conditions.chip.substr(0, row.conditions.chip.find('@'));

  std::map<std::string, std::string> values;
  for (const auto& [key, value] : record.fields.items()) {
    if (!may_be_axis(key)) continue;
    values[key] = value_text(value);
    // Where a key is not moved, it keeps the value of --set.
    if (design_ == SweepDesign::one_at_a_time && fields.text("point") == base_hash_) continue;
    std::erase_if(row.conditions.settings,
                  [start = key + "="](const std::string& it) { return it.starts_with(start); });
  }
  const auto [known, added] = points_by_hash_.try_emplace(fields.text("point"), points_.size());
  if (added) points_.push_back({values, designed ? fields.text_or_empty("change") : ""});
  // Only a crossed sweep is told by these fields.
  if (design_ != SweepDesign::crossed) return known->second;
  std::erase_if(points_[known->second].values, [&](const auto& entry) {
    const auto& [key, value] = entry;
    if (values[key] == value) return false;
    const auto varies_it = [&](const SweepAxis& knob) { return knob.has_key(entry.first); };
    if (is_surely_axis(record.layout.keys, key)) {
      fail("{} is '{}', but '{}' in an earlier row of this point", key, values[key], value);
    }
    return std::ranges::none_of(knobs_, varies_it);
  });
  return known->second;
}

// Any other field is an axis if it tells points apart, as one that a spreadsheet moved does.
std::vector<SweepAxis> SavedPoints::infer_axes(const std::vector<std::string>& keys) const {
  std::vector<SweepAxis> axes;
  std::vector<std::string> places(points_.size());
  const auto distinct = [](const auto& all) { return std::set(all.begin(), all.end()).size(); };
  for (const std::string& key : keys) {
    const auto has_it = [&](const Point& point) { return point.values.contains(key); };
    if (points_.empty() || !std::ranges::all_of(points_, has_it)) continue;
    std::vector<std::string> finer = places;
    for (std::size_t i = 0; i < points_.size(); ++i) finer[i] += points_[i].values.at(key) + '\n';
    if (!is_surely_axis(keys, key) && distinct(finer) == distinct(places)) continue;
    SweepAxis& axis = axes.emplace_back(SweepAxis{key == "base_chip" ? "chip" : key});
    axis.own = likely_own_value(axis.key, chip_name_);
    places = finer;
  }
  return axes;
}

std::string SavedPoints::value_on(const SweepAxis& axis, const Point& point) const {
  if (design_ != SweepDesign::crossed) {
    return point.change.starts_with(axis.key + "=") ? point.change.substr(axis.key.size() + 1) : "";
  }
  std::vector<std::string> parts;
  for (const std::string& key : axis.keys()) {
    const auto found = point.values.find(field_of_key(key));
    if (found == point.values.end()) fail("the rows lack the value of {}, which was varied", key);
    parts.push_back(found->second);
  }
  return join_parts(parts);
}

SavedPoints::Arrangement SavedPoints::arrange(const std::vector<std::string>& keys,
                                              std::size_t cases, std::size_t draws) const {
  std::vector<SweepAxis> axes = knobs_.empty() ? infer_axes(keys) : knobs_;
  std::vector<std::vector<AxisMove>> moves(points_.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    SweepAxis& axis = axes[index];
    std::map<std::string, std::vector<std::size_t>> points_by_value;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const std::string value = value_on(axis, points_[i]);
      if (value.empty() && design_ != SweepDesign::crossed) continue;
      if (!points_by_value.contains(value)) axis.values.push_back(value);
      points_by_value[value].push_back(i);
    }
    sort_if_numbers(axis);
    // A step that has no row yet keeps its place.
    if (design_ == SweepDesign::towards) axis.values.resize(1);
    for (std::size_t value = 0; value < axis.values.size(); ++value) {
      for (const std::size_t i : points_by_value[axis.values[value]])
        moves[i].push_back({index, value});
    }
  }
  Arrangement found{SweepGrid(std::move(axes), cases, draws, design_)};
  for (const std::vector<AxisMove>& of_point : moves)
    found.numbers.push_back(found.grid.point_of(of_point));
  if (std::set(found.numbers.begin(), found.numbers.end()).size() < points_.size()) {
    fail("the rows are from several sweeps, with other chips or options at the same values");
  }
  if (const auto base = points_by_hash_.find(base_hash_); base != points_by_hash_.end()) {
    found.base = found.numbers[base->second];
  } else if (knobs_.empty() || !found.grid.crossed()) {
    found.base = found.grid.base_point();
  }
  return found;
}

}  // namespace npusim
