#include "testbench/studies/sweep/sweep.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/version.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/saved/result_row.hpp"
#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/sweep/base_chip.hpp"
#include "testbench/studies/sweep/coupling.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/limits.hpp"
#include "testbench/workload/fields.hpp"

namespace npusim {
namespace {

void set_key(RunOptions& options, const std::string& key, const std::string& value) {
  const auto set = [&](const Condition& condition, auto& word) {
    if (condition.key == key) parse_word(key, value, word);
  };
  for_each_case_condition(set, options);
  if (is_parameter_key(key)) options.settings.push_back(key + "=" + value);
}

// --set holds at every point, and so at both ends.
ChipWalk walk_of(const SweepPlan& plan, const Workload& workload, const RunOptions& options) {
  if (!plan.towards) return {};
  RunOptions at_end = options;
  at_end.chip = plan.towards;
  return plan_walk(common_chip(workload.cases, options), chip_for({}, at_end));
}

void make_absolute(std::string& path) {
  if (!path.empty()) path = std::filesystem::absolute(path);
}

}  // namespace

Sweep::Sweep(Workload workload, std::vector<SweepAxis> axes, RunOptions options, std::string build,
             SweepPlan plan)
    : workload_(std::move(workload)),
      options_(std::move(options)),
      plan_(std::move(plan)),
      walk_(walk_of(plan_, workload_, options_)),
      grid_(plan_grid(std::move(axes))),
      base_point_(grid_.base_point()),
      build_hash_(std::move(build)),
      workload_hash_(workload_hash(workload_)),
      input_hashes_(input_hashes(workload_)) {
  if (workload_.cases.empty()) fail("the workload has no cases");
  plan_.models.resize(workload_.cases.size(), workload_.name);
  // A walk's chips have the clock already, and a case's own would undo that step.
  if (grid_.walks()) {
    for (Case& item : workload_.cases) item.clock_mhz.reset();
  }
  for (const SweepAxis& axis : grid_.axes()) {
    if (!axis.has_key("chip")) continue;
    for (const std::string& value : axis.values)
      chips_.emplace(axis.part(value, "chip"), load_chip(axis.part(value, "chip")));
  }
  for (std::size_t point = 0; !grid_.crossed() && point < grid_.point_count(); ++point) {
    unmoved_values_.push_back(common_values(grid_.keys(), workload_.cases, options_at(point)));
  }
  hash_points();
}

SweepGrid Sweep::plan_grid(std::vector<SweepAxis> axes) const {
  const std::size_t cases = workload_.cases.size();
  if (plan_.towards) return {walk_.steps, cases, plan_.draws, SweepDesign::towards};
  axes = checked_axes(std::move(axes), plan_.one_at_a_time);
  find_own_values(axes, workload_.cases, options_);
  if (!plan_.one_at_a_time) return {std::move(axes), cases, plan_.draws};
  for (SweepAxis& axis : axes) {
    std::erase_if(axis.values, [&](const auto& value) { return axis.same_value(value, axis.own); });
  }
  return {std::move(axes), cases, plan_.draws, SweepDesign::one_at_a_time};
}

void Sweep::hash_points() {
  const std::string given_chip = options_.chip ? chip_hash(*options_.chip) : "";
  std::string keys;
  for (const SweepAxis& axis : grid_.axes()) keys += axis.key + ' ';
  if (!grid_.crossed()) keys += fmt::format("{} ", name_of(grid_.design()));
  if (grid_.walks()) keys += chip_hash(walk_.chips.front()) + chip_hash(walk_.chips.back());
  options_hash_ = options_hash(options_, given_chip, keys);

  std::map<std::string, std::string> chip_hashes;
  for (const auto& [name, chip] : chips_) chip_hashes[name] = chip_hash(chip);
  for (std::size_t point = 0; point < grid_.point_count(); ++point) {
    const std::vector<AxisMove> moves = grid_.moves(point);
    std::string chip = given_chip;
    for (const AxisMove& move : moves) {
      const SweepAxis& axis = grid_.axes()[move.axis];
      if (axis.has_key("chip")) chip = chip_hashes[axis.part(grid_.value(move), "chip")];
    }
    // Only a crossed point names every key by its moves.
    const std::string varied = (grid_.crossed() ? "" : keys) + grid_.describe(moves);
    point_hashes_.push_back(options_hash(options_at(point), chip, varied));
    points_by_hash_[point_hashes_.back()] = point;
  }
}

RunOptions Sweep::options_at(std::size_t point) const {
  RunOptions options = options_;
  if (grid_.walks()) {
    options.chip = walk_.chips[point];
    return options;
  }
  for (const AxisMove& move : grid_.moves(point)) {
    const SweepAxis& axis = grid_.axes()[move.axis];
    for (const std::string& key : axis.keys()) {
      const std::string value = axis.part(grid_.value(move), key);
      if (key == "chip") options.chip = chips_.at(value);
      set_key(options, key, value);
    }
  }
  return options;
}

std::map<std::string, std::string> Sweep::values_at(std::size_t point) const {
  std::map<std::string, std::string> values;
  if (!grid_.crossed()) values = unmoved_values_[point];
  for (const AxisMove& move : grid_.moves(point)) {
    const SweepAxis& axis = grid_.axes()[move.axis];
    for (const std::string& key : axis.keys()) values[key] = axis.part(grid_.value(move), key);
  }
  return values;
}

Job Sweep::job(std::size_t row) const {
  const auto [draw, point, item] = grid_.place_of(row);
  Job job{workload_.cases[item], options_at(point)};
  // A varied parameter is drawn at no point. Else a gain would count from a value that nobody gave.
  if (draw > 0 && grid_.design() == SweepDesign::one_at_a_time) {
    const std::optional<Chip> chip = chip_if_valid(job.item, job.options);
    for (const std::string& key : grid_.keys()) {
      if (chip && is_parameter_key(key))
        set_key(job.options, key, format_parameter(*chip, find_parameter(key)));
    }
  }
  job.options.draw = static_cast<std::int64_t>(draw);
  for (std::string* path : {&job.item.data_path, &job.item.expect_path}) {
    if (!job.item.piped_arrays.contains(*path)) make_absolute(*path);
  }
  if (names_chip_file(job.item.chip)) make_absolute(job.item.chip);
  return job;
}

std::string Sweep::joint_advice(std::size_t row) const {
  const auto [draw, point, item] = grid_.place_of(row);
  return advice_to_join(grid_, point, workload_.cases[item], options_at(point));
}

void Sweep::add_design_fields(nlohmann::ordered_json& row, std::size_t point,
                              std::size_t item) const {
  const std::vector<AxisMove> moves = grid_.moves(point);
  row["model"] = plan_.models[item];
  row["design"] = name_of(grid_.design());
  row["change"] = nullptr;
  if (!grid_.crossed() && !moves.empty()) row["change"] = grid_.describe({moves.back()});
  for (const SweepAxis& axis : grid_.axes()) row["knobs"].push_back(axis.key + "=" + axis.own);
  row["base_point"] = point_hashes_[base_point_];
  row["bytes_in_flight"] = nullptr;
  if (const std::optional<Chip> chip = chip_if_valid(workload_.cases[item], options_at(point))) {
    row["bytes_in_flight"] = bytes_in_flight(*chip);
  }
}

nlohmann::ordered_json Sweep::row_to_json(std::size_t row, const Result& result) const {
  const auto [draw, point, item] = grid_.place_of(row);
  nlohmann::ordered_json json{
      {"workload", workload_hash_}, {"point", point_hashes_[point]}, {"case", item}};
  const std::map<std::string, std::string> values = values_at(point);
  for (const std::string& key : grid_.keys()) {
    const std::string& value = values.at(key);
    nlohmann::ordered_json& field = json[field_of_key(key)];
    if (!value.empty()) field = is_parameter_key(key) ? typed_value(value) : decltype(json)(value);
  }
  json.update(result_to_json(result));
  // A zero would slip into a mean or a plot unnoticed.
  for_each_result_field(result, [&](auto key, const auto&, bool if_ok) {
    if (if_ok && !result.ok()) json[key] = nullptr;
  });
  if (result.status == Status::error) json["error"] = result.error + joint_advice(row);
  add_limit_fields(json, result);
  add_design_fields(json, point, item);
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
