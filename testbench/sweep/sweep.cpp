#include "testbench/sweep/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/search/search.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_points = 1'000'000;
constexpr std::size_t max_rows = 20'000'000;

// FNV-1a, which is the same on every host. The letter keeps spreadsheets from seeing a number.
std::string identifier(char letter, std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{}{:016x}", letter, hash);
}

std::string describe_chip(const Chip& chip) { return chip.name + parameter_hash(chip); }

std::string workload_identifier(const Workload& workload) {
  std::string text;
  std::set<std::string> chips;
  for (const Case& item : workload.cases) {
    // A bad case's message holds the workload's path, which may be spelt in other ways.
    text += item.bad() != nullptr ? "bad\n" : json_line(case_to_json(item));
    if (item.chip.empty() || !chips.insert(item.chip).second) continue;
    try {
      text += describe_chip(load_chip(item.chip));
    } catch (const Error&) {
      text += "no such chip";
    }
  }
  return identifier('w', text);
}

std::string point_identifier(const RunOptions& options, const std::string& base_chip) {
  const DeviceOptions& device = options.device;
  return identifier(
      'p',
      fmt::format("{}\n{}\n{}\n{} {} {} {} {}", base_chip, fmt::join(options.settings, "\n"),
                  options.planner, l2_state_name(conditions_for({}, options).l2), options.transfers,
                  device.timing_only, device.check, fmt::join(device.rtl_cores, ",")));
}

// Numbers and truth values keep their type, so that rows sort and plot.
Json typed(const std::string& value) {
  const Json parsed = Json::parse(value, nullptr, false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : Json(value);
}

bool is_chip_parameter(const SweepAxis& axis) {
  return axis.key != "chip" && axis.key != "planner" && axis.key != "l2";
}

}  // namespace

Sweep::Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options)
    : workload_(std::move(workload)), axes_(std::move(axes)), options_(std::move(options)) {
  if (workload_.cases.empty()) fail("the workload has no cases");
  std::set<std::string> keys;
  std::size_t points = 1;
  for (SweepAxis& axis : axes_) {
    check_axis(axis);
    if (!keys.insert(axis.key).second) fail("{} is varied twice; list its values once", axis.key);
    points *= axis.values.size();
    if (points > max_points || points * case_count() > max_rows) {
      fail("a sweep may have {} points and {} rows, and this one has more", max_points, max_rows);
    }
  }

  workload_id_ = workload_identifier(workload_);
  const std::string base_chip = options_.chip ? describe_chip(*options_.chip) : "";
  for (std::size_t point = 0; point < points; ++point) {
    const RunOptions at = options_at(point);
    const std::string chip = chips_.empty() ? base_chip : describe_chip(*at.chip);
    point_ids_.push_back(point_identifier(at, chip + describe(point)));
    points_by_id_[point_ids_.back()] = point;
  }
}

void Sweep::check_axis(SweepAxis& axis) {
  axis.key = to_lower(trim(axis.key));
  if (is_chip_parameter(axis)) {
    if (const auto meant = closest_name(axis.key, {"chip", "planner"})) {
      fail("cannot vary '{}'; did you mean '{}'?", axis.key, *meant);
    }
    axis.key = find_parameter(axis.key).key;
  }
  if (axis.values.empty()) fail("{} is varied over no values", axis.key);
  std::set<std::string> seen;
  for (std::string& value : axis.values) {
    if (value.empty()) fail("one of the values of {} is empty", axis.key);
    if (axis.key == "chip") chips_.push_back(load_chip(value));
    if (axis.key == "planner") value = planner_for({.planner = value}).name;
    if (axis.key == "l2") value = l2_state_name(parse_l2_state(value));
    if (!seen.insert(value).second) fail("{} has the value {} twice", axis.key, value);
  }
}

std::vector<std::size_t> Sweep::choices(std::size_t point) const {
  std::vector<std::size_t> chosen(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    chosen[axis] = point % axes_[axis].values.size();
    point /= axes_[axis].values.size();
  }
  return chosen;
}

std::string Sweep::describe(std::size_t point) const {
  const std::vector<std::size_t> chosen = choices(point);
  std::vector<std::string> parts;
  parts.reserve(axes_.size());
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    parts.push_back(axes_[i].key + "=" + axes_[i].values[chosen[i]]);
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

RunOptions Sweep::options_at(std::size_t point) const {
  RunOptions options = options_;
  const std::vector<std::size_t> chosen = choices(point);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const SweepAxis& axis = axes_[i];
    const std::string& value = axis.values[chosen[i]];
    if (axis.key == "chip") options.chip = chips_[chosen[i]];
    if (axis.key == "planner") options.planner = value;
    if (axis.key == "l2") options.l2 = parse_l2_state(value);
    if (is_chip_parameter(axis)) options.settings.push_back(axis.key + "=" + value);
  }
  return options;
}

Job Sweep::job(std::size_t row) const {
  return {workload_.cases[row % case_count()], options_at(row / case_count())};
}

std::string Sweep::field_of(const SweepAxis& axis) {
  return axis.key == "chip" ? "base_chip" : axis.key;
}

Json Sweep::row_to_json(std::size_t row, const Result& result) const {
  const std::size_t point = row / case_count();
  Json json{{"workload", workload_id_}, {"point", point_ids_[point]}, {"case", row % case_count()}};
  const std::vector<std::size_t> chosen = choices(point);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const std::string& value = axes_[i].values[chosen[i]];
    json[field_of(axes_[i])] = is_chip_parameter(axes_[i]) ? typed(value) : Json(value);
  }
  json.update(result_to_json(result));
  if (!result.ok()) {
    // A zero would slip into a mean or a plot unnoticed.
    for (const char* field : {"device_us", "cycles", "total_us", "hbm_bytes"})
      json[field] = nullptr;
  }
  json["retry"] = result.host_failed;
  return json;
}

std::optional<std::size_t> Sweep::find_point(const std::string& id) const {
  const auto found = points_by_id_.find(id);
  return found == points_by_id_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace npusim
