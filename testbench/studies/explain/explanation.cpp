#include "testbench/studies/explain/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/progress.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

constexpr std::size_t most_changes = 8;  // that the next function tries

std::vector<WhatIf> try_changes(Runner& runner, const Case& item, RunOptions options,
                                const Explanation& base, Progress& progress) {
  options.device.timing_only = true;
  options.device.check = false;
  std::vector<WhatIf> found;
  const auto attempt = [&](std::string_view change, const RunOptions& changed, const Plan* plan) {
    const Result result = runner.run(item, changed, {.plan = plan});
    progress.advance();
    // A change may leave a parameter's range; it is then left out.
    if (!result.ok()) return;
    found.push_back(
        {std::string(change), result.device_us,
         std::ranges::count(result.kernels, Evidence::unmeasured, &KernelResult::evidence) > 0});
  };
  const Plan* same_plan = item.request() != nullptr ? &base.result.plan : nullptr;
  const auto scale = [&](std::string_view change, std::initializer_list<std::string_view> keys,
                         double factor) {
    RunOptions scaled = options;
    for (const std::string_view key : keys) {
      scaled.settings.push_back(fmt::format("{}={}", key, get_parameter(base.chip, key) * factor));
    }
    attempt(change, scaled, same_plan);
  };
  // A memory model need not heed the chip's parameters.
  const bool has_hbm = !replaced_memory();
  if (has_hbm) scale("HBM twice as fast", {"hbm.gb_per_s"}, 2);
  scale("L2 twice as fast", {"l2.gb_per_s"}, 2);
  if (has_hbm) scale("half the memory latency", {"l2.latency_ns", "hbm.latency_ns"}, 0.5);
  scale("twice the cores", {"vector.cores", "cube.cores"}, 2);
  if (base.result.conditions.l2 == L2State::cold) {
    RunOptions warm = options;
    warm.l2 = L2State::warm;
    attempt("--l2 warm", warm, same_plan);
  }
  if (base.result.conditions.code == CodeState::cold) {
    RunOptions warm = options;
    warm.code = CodeState::warm;
    attempt("--code warm", warm, same_plan);
  }
  if (base.result.conditions.mode == LaunchMode::eager) {
    RunOptions graph = options;
    graph.mode = LaunchMode::graph;
    attempt("--mode graph", graph, same_plan);
  }
  if (base.result.copy_us > 0 && base.result.conditions.planner != "fused") {
    options.planner = "fused";
    attempt("--planner fused", options, nullptr);
  }
  return found;
}

}  // namespace

KernelRun Explanation::kernel(std::size_t index) const {
  const KernelResult& found = result.kernels.at(index);
  return {found, result.plan.steps.at(found.step), chip, result.conditions.mode,
          result.origins.at(found.step).from};
}

KernelRun Explanation::longest_kernel() const {
  return kernel(std::ranges::max(detailed_kernels(), {},
                                 [&](std::size_t index) { return result.kernels[index].us; }));
}

std::vector<std::size_t> Explanation::detailed_kernels() const {
  const std::vector<KernelResult>& kernels = result.kernels;
  std::vector<std::size_t> all(kernels.size());
  std::iota(all.begin(), all.end(), 0);
  if (result.entries == 1) return all;
  std::vector<std::size_t> longest;
  for (const bool copy : {true, false}) {
    const auto rank = [&](std::size_t index) {
      const KernelResult& it = kernels[index];
      return std::tuple((it.role == Role::copy) == copy, it.us, it.record.cores.size());
    };
    const auto found = std::ranges::max_element(all, {}, rank);
    if (found != all.end() && std::get<0>(rank(*found))) longest.push_back(*found);
  }
  return longest;
}

Explanation explain_case(Runner& runner, const Case& item, const RunOptions& options) {
  Explanation explanation;
  Progress progress(1 + most_changes);
  explanation.result = runner.run(item, options);
  progress.advance();
  if (!explanation.result.ok()) return explanation;
  explanation.chip = chip_for(item, options);
  if (explanation.result.kernels.empty()) return explanation;
  explanation.what_ifs = try_changes(runner, item, options, explanation, progress);
  return explanation;
}

}  // namespace npusim
