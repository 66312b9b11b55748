#include "testbench/run/result_json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/version.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

Json field_json(const auto& value) { return value; }
Json field_json(const NamedEnum auto& value) { return name_of(value); }
// Six decimals keep every cycle, and spare readers the digits that mean nothing.
Json field_json(double value) { return std::round(value * 1e6) / 1e6; }
template <class T>
Json field_json(const std::optional<T>& value) {
  return value ? field_json(*value) : Json();
}

Json busy_to_json(const KernelResult& kernel, double clock_mhz) {
  Json busy = Json::object();
  for (const isa::Pipe pipe : isa::all_pipes) {
    if (kernel.cores_with(pipe) > 0) {
      busy[to_lower(isa::pipe_name(pipe))] = field_json(kernel.mean_busy_cycles(pipe) / clock_mhz);
    }
  }
  return busy;
}

Json row_with_plan(const Result& result) {
  Json row;
  row["name"] = result.name;
  row["status"] = name_of(result.status);
  if (!result.ok()) row["error"] = result.error;
  row.update(conditions_to_json(result.chip, result.conditions));
  row["rule"] = result.plan.rule;
  row["base"] = result.plan.base;
  Json& steps = row["steps"] = Json::array();
  for (const Step& step : result.plan.steps) {
    const bool retyped = result.origins.at(steps.size()).retyped;
    steps.push_back(op_to_json(step.op));
    if (retyped) steps.back()["dtype"] = dtype_name(step.dtype);
  }
  if (!result.notes.empty()) row["notes"] = result.notes;
  return row;
}

// The longest launch of each operator, for each role and evidence that it has.
Json typical_kernels(const Json& kernels) {
  Json typical = Json::array();
  for (const Json& kernel : kernels) {
    const auto known = std::ranges::find_if(typical, [&](const Json& other) {
      return kernel["op"] == other["op"] && kernel["role"] == other["role"] &&
             kernel["evidence"] == other["evidence"];
    });
    if (known == typical.end()) {
      typical.push_back(kernel);
    } else if (kernel["us"] > (*known)["us"]) {
      *known = kernel;
    }
  }
  return typical;
}

}  // namespace

Json conditions_to_json(std::string_view chip, const Conditions& conditions) {
  // A later setting of a key replaces an earlier one.
  Json settings = Json::object();
  for (const std::string_view setting : conditions.settings) {
    const std::size_t equals = setting.find('=');
    settings[to_lower(trim(setting.substr(0, equals)))] = typed_value(setting.substr(equals + 1));
  }
  Json row{{"chip", chip}, {"set", settings}};
  for_each_condition(
      [&](const Condition& it, const auto& value) { row[it.key] = field_json(value); }, conditions);
  row["version"] = version();
  return row;
}

Json typed_value(std::string_view text) {
  const Json parsed = Json::parse(to_lower(text), nullptr, false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : Json(text);
}

Json launch_to_json(const KernelResult& kernel, double clock_mhz, double start_us,
                    const Provenance& from) {
  const TaskRecord& record = kernel.record;
  Json row;
  row["op"] = kernel.op;
  row["us"] = field_json(kernel.us);
  row["cycles"] = record.duration();
  row["start_us"] = field_json(start_us);
  row["stream"] = record.stream;
  add_provenance(row, from);
  row["blocks"] = record.blocks;
  for_each_kernel_field(kernel, [&](auto key, const auto& value) { row[key] = field_json(value); });
  row["busy_us"] = busy_to_json(kernel, clock_mhz);
  row["l2_hit_rate"] = field_json(kernel.l2_hit_rate());
  row["hbm_bytes"] = record.reads.hbm_bytes + record.writes.hbm_bytes;
  row["tiling_key"] = kernel.tiling_key;
  row["strategy"] = kernel.strategy;
  row["tile_shape"] = kernel.tile_shape;
  return row;
}

Json plan_to_json(const Result& result) {
  Json row = row_with_plan(result);
  add_provenance(row, {result.line, result.module});
  for (std::size_t step = 0; result.entries > 1 && step < result.origins.size(); ++step) {
    row["steps"][step]["role"] = name_of(result.origins[step].role);
    add_provenance(row["steps"][step], result.origins[step].from);
  }
  return row;
}

Json result_to_json(const Result& result) {
  Json row = row_with_plan(result);
  for_each_result_field(result,
                        [&](auto key, const auto& value, bool) { row[key] = field_json(value); });
  Json& kernels = row["kernels"] = Json::array();
  for (const KernelResult& kernel : result.kernels) {
    const Cycles start = kernel.record.start - result.kernels.front().record.start;
    kernels.push_back(
        launch_to_json(kernel, result.clock_mhz, result.to_us(start),
                       result.entries > 1 ? result.origins.at(kernel.step).from : Provenance()));
  }
  return row;
}

void flatten_row(Json& row) {
  const auto joined = [](const Json& entries, const char* key) -> Json {
    if (entries.size() == 1) return entries.front().at(key);
    std::vector<std::string> cells;
    for (const Json& entry : entries) cells.push_back(cell_text(entry.at(key)));
    return fmt::format("{}", fmt::join(cells, step_separator));
  };
  const bool is_long = row["entries"] > 1;
  const Json kernels = is_long ? typical_kernels(row["kernels"]) : row["kernels"];
  const Json steps = is_long ? kernels : row["steps"];
  row["steps"] = steps.empty() && row["status"] == "ok" ? "none" : joined(steps, "op");
  for_each_kernel_field(KernelResult(),
                        [&](auto key, const auto&) { row[key] = joined(kernels, key); });
  row.erase("base");
  row.erase("kernels");
}

const Json& sample_flat_row() {
  static const Json sample = [] {
    Json row = result_to_json({.status = Status::error, .notes = {""}, .kernels = {{}}});
    flatten_row(row);
    return row;
  }();
  return sample;
}

std::string cell_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  // In ASCII, a list or an object passes through csv_row unchanged.
  return value.is_null() ? "" : value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string json_line(const Json& row) {
  return row.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace npusim
