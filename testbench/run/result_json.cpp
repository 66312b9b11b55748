#include "testbench/run/result_json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/version.hpp"
#include "testbench/workload/case_json.hpp"

namespace npusim {
namespace {

using Json = nlohmann::ordered_json;

// Six decimals keep every cycle, and spare readers the digits that mean nothing.
double rounded(double value) { return std::round(value * 1e6) / 1e6; }

Json busy_to_json(const Result& result, const KernelResult& kernel) {
  Json busy = Json::object();
  for (const isa::Pipe pipe : isa::all_pipes) {
    const auto has_it = [pipe](const CoreCounters& core) { return isa::has_pipe(core.kind, pipe); };
    if (std::ranges::any_of(kernel.record.cores, has_it)) {
      busy[to_lower(isa::pipe_name(pipe))] = rounded(result.to_us(kernel.mean_busy_cycles(pipe)));
    }
  }
  return busy;
}

Json kernel_to_json(const Result& result, const KernelResult& kernel) {
  const TaskRecord& record = kernel.record;
  Json row;
  row["op"] = kernel.op;
  row["us"] = rounded(kernel.us);
  row["cycles"] = record.duration();
  row["blocks"] = record.blocks;
  row["bound"] = name_of(kernel.bound);
  row["evidence"] = name_of(kernel.evidence);
  row["busy_us"] = busy_to_json(result, kernel);
  row["l2_hit_rate"] = rounded(kernel.l2_hit_rate());
  row["hbm_bytes"] = record.reads.hbm_bytes + record.writes.hbm_bytes;
  row["tiling_key"] = kernel.tiling_key;
  row["strategy"] = kernel.strategy;
  row["tile_shape"] = kernel.tile_shape;
  return row;
}

}  // namespace

Json conditions_to_json(std::string_view chip, const Conditions& conditions) {
  // A later setting of a key replaces an earlier one.
  Json settings = Json::object();
  for (const std::string_view setting : conditions.settings) {
    const std::size_t equals = setting.find('=');
    settings[to_lower(trim(setting.substr(0, equals)))] = typed_value(setting.substr(equals + 1));
  }
  return {{"chip", chip},
          {"set", settings},
          {"planner", conditions.planner},
          {"l2", l2_state_name(conditions.l2)},
          {"rtl", conditions.rtl_cores},
          {"transfers", conditions.transfers},
          {"version", version()}};
}

Json typed_value(std::string_view text) {
  const Json parsed = Json::parse(to_lower(text), nullptr, false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : Json(text);
}

Json plan_to_json(const Result& result) {
  Json row;
  row["name"] = result.name;
  row["status"] = name_of(result.status);
  if (!result.ok()) row["error"] = result.error;
  row.update(conditions_to_json(result.chip, result.conditions));
  row["rule"] = result.plan.rule;
  row["base"] = result.plan.base;
  Json& steps = row["steps"] = Json::array();
  for (const Step& step : result.plan.steps) steps.push_back(op_to_json(step.op));
  if (!result.notes.empty()) row["notes"] = result.notes;
  return row;
}

Json result_to_json(const Result& result) {
  Json row = plan_to_json(result);
  row["verified"] = result.verified ? Json(*result.verified) : Json();
  row["count"] = result.count;
  row["matmul_operand"] = result.matmul_operand;
  row["device_us"] = rounded(result.device_us);
  row["cycles"] = result.cycles;
  row["total_us"] = rounded(result.total_us);
  row["output_bytes"] = result.output_bytes;
  row["hbm_bytes"] = result.hbm_bytes;
  row["workspace_bytes"] = result.workspace_bytes;
  row["content"] = result.content;
  Json& kernels = row["kernels"] = Json::array();
  for (const KernelResult& kernel : result.kernels) {
    kernels.push_back(kernel_to_json(result, kernel));
  }
  return row;
}

std::string json_line(const Json& row) {
  return row.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace npusim
