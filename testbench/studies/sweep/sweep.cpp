#include "testbench/studies/sweep/sweep.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/saved/result_row.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

bool is_chip_parameter(const SweepAxis& axis) {
  return axis.key != "chip" && !is_case_condition(axis.key);
}

// Returns the value as rows spell it.
std::string set_condition(RunOptions& options, const std::string& key, std::string value) {
  const auto set = [&](const Condition& condition, auto& word) {
    if (condition.key != key) return;
    parse_word(key, value, word);
    value = condition_text(word);
  };
  for_each_case_condition(set, options);
  return value;
}

void check_axis(SweepAxis& axis) {
  axis.key = to_lower(trim(axis.key));
  if (is_chip_parameter(axis)) {
    if (const auto meant = closest_name(axis.key, variable_keys())) {
      fail("cannot vary '{}'; did you mean '{}'?", axis.key, *meant);
    }
    axis.key = find_parameter(axis.key).key;
  }
  if (axis.values.empty()) fail("{} is varied over no values", axis.key);
  std::set<std::string> seen;
  for (std::string& value : axis.values) {
    if (value.empty()) fail("one of the values of {} is empty", axis.key);
    RunOptions options;
    value = set_condition(options, axis.key, value);
    if (axis.key == "planner") planner_for({.planner = value});
    if (!seen.insert(value_text(typed_value(value))).second) {
      fail("{} has the value {} twice", axis.key, value);
    }
  }
}

std::vector<SweepAxis> checked_axes(std::vector<SweepAxis> axes) {
  std::set<std::string> keys;
  for (SweepAxis& axis : axes) {
    check_axis(axis);
    if (!keys.insert(axis.key).second) fail("{} is varied twice; list its values once", axis.key);
  }
  return axes;
}

void make_absolute(std::string& path) {
  if (!path.empty()) path = std::filesystem::absolute(path);
}

}  // namespace

Sweep::Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options, std::string build,
             std::size_t draws)
    : workload_(std::move(workload)),
      grid_(checked_axes(std::move(axes)), workload_.cases.size(), draws),
      options_(std::move(options)),
      build_hash_(std::move(build)),
      workload_hash_(workload_hash(workload_)),
      input_hashes_(input_hashes(workload_)) {
  if (workload_.cases.empty()) fail("the workload has no cases");
  std::vector<std::string> chip_hashes{options_.chip ? chip_hash(*options_.chip) : ""};
  std::string keys;
  for (const SweepAxis& axis : grid_.axes()) keys += axis.key + ' ';
  options_hash_ = options_hash(options_, chip_hashes.front(), keys);
  std::size_t chip_stride = 1;
  for (std::size_t axis = 0; axis < grid_.axes().size(); ++axis) {
    if (grid_.axes()[axis].key != "chip") continue;
    chip_stride = grid_.stride(axis);
    chip_hashes.clear();
    for (const std::string& name : grid_.axes()[axis].values) {
      chip_hashes.push_back(chip_hash(chips_.emplace_back(load_chip(name))));
    }
  }
  for (std::size_t point = 0; point < grid_.point_count(); ++point) {
    const std::string& chip = chip_hashes[point / chip_stride % chip_hashes.size()];
    point_hashes_.push_back(options_hash(options_at(point), chip, grid_.describe(point)));
    points_by_hash_[point_hashes_.back()] = point;
  }
}

RunOptions Sweep::options_at(std::size_t point) const {
  RunOptions options = options_;
  const std::vector<std::size_t> chosen = grid_.choices(point);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const SweepAxis& axis = grid_.axes()[i];
    const std::string& value = axis.values[chosen[i]];
    if (axis.key == "chip") options.chip = chips_[chosen[i]];
    set_condition(options, axis.key, value);
    if (is_chip_parameter(axis)) options.settings.push_back(axis.key + "=" + value);
  }
  return options;
}

Job Sweep::job(std::size_t row) const {
  const auto [draw, point, item] = grid_.place_of(row);
  Job job{workload_.cases[item], options_at(point)};
  job.options.draw = static_cast<std::int64_t>(draw);
  make_absolute(job.item.data_path);
  make_absolute(job.item.expect_path);
  if (names_chip_file(job.item.chip)) make_absolute(job.item.chip);
  return job;
}

nlohmann::ordered_json Sweep::row_to_json(std::size_t row, const Result& result) const {
  const auto [draw, point, item] = grid_.place_of(row);
  nlohmann::ordered_json json{
      {"workload", workload_hash_}, {"point", point_hashes_[point]}, {"case", item}};
  const std::vector<std::size_t> chosen = grid_.choices(point);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const SweepAxis& axis = grid_.axes()[i];
    json[axis.field()] = axis.values[chosen[i]];
    if (is_chip_parameter(axis)) json[axis.field()] = typed_value(axis.values[chosen[i]]);
  }
  json.update(result_to_json(result));
  // A zero would slip into a mean or a plot unnoticed.
  for_each_result_field(result, [&](auto key, const auto&, bool if_ok) {
    if (if_ok && !result.ok()) json[key] = nullptr;
  });
  json["retry"] = result.host_failed;
  json["cases"] = grid_.case_count();
  json["points"] = grid_.point_count();
  json["draw"] = draw;
  json["draws"] = grid_.draw_count();
  json["options"] = options_hash_;
  json["build"] = build_hash_;
  json["inputs"] = input_hashes_[item];
  return json;
}

std::string Sweep::row_opening() const {
  return fmt::format(R"({{"workload":"{}","point":)", workload_hash_);
}

Sweep::SavedRow Sweep::identify(const nlohmann::json& saved) const {
  Fields fields(saved);
  if (!fields.has("point")) fail("this is not a row of a sweep");
  if (fields.text("version") != version()) {
    fail("this row is from version {}, not {}", fields.text("version"), version());
  }
  const auto item = static_cast<std::size_t>(fields.integer("case"));
  if (fields.text("workload") != workload_hash_ || item >= grid_.case_count()) {
    fail("this row is from another workload");
  }
  const auto point = points_by_hash_.find(fields.text("point"));
  if (point == points_by_hash_.end()) {
    fail("this row is from a sweep with another chip, other options or other values");
  }
  const bool error = read_result_row(saved).status == Status::error;
  if (!error) {
    if (fields.text("build") != build_hash_) {
      fail("this row is from another build of the program, or of its kernels and planners");
    }
    if (fields.text("inputs") != input_hashes_[item]) {
      fail("the case {}, or a file that it names, has changed since this row was saved",
           workload_.cases[item].name);
    }
  }
  const std::size_t draw = draw_field(fields, "draw");
  if (draw > grid_.draw_count()) {
    fail("this row is from draw {}, so it takes a --draws of at least that", draw);
  }
  return {grid_.row_at({draw, point->second, item}), error};
}

}  // namespace npusim
