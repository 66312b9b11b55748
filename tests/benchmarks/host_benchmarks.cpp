// What planning, launching and resetting cost this host, in real time.
#include <benchmark/benchmark.h>

#include "host_rt/executor.hpp"
#include "kernels/operator.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

// One iteration plans one view of the built-in models, each in turn.
void planning(benchmark::State& state, const char* name) {
  const Planner planner = find_planner(name);
  const Chip chip = load_chip("910b2");
  const std::vector<Case> cases = load_workload("all").cases;
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(make_plan(planner, *cases[next++ % cases.size()].request(), chip));
  }
}
BENCHMARK_CAPTURE(planning, cann, "cann");
BENCHMARK_CAPTURE(planning, as_strided, "as-strided");
BENCHMARK_CAPTURE(planning, tuned, "tuned");
BENCHMARK_CAPTURE(planning, fused, "fused");

// One iteration tiles one launch of the plans for those views.
void tiling(benchmark::State& state, const char* name) {
  const Planner planner = find_planner(name);
  const Chip chip = load_chip("910b2");
  std::vector<Step> steps;
  for (const Case& item : load_workload("all").cases) {
    std::ranges::copy(make_plan(planner, *item.request(), chip).steps, std::back_inserter(steps));
  }
  std::size_t next = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const auto& [op, dtype] = steps[next++ % steps.size()];
    benchmark::DoNotOptimize(
        operator_of(op).kernels.at(0).tile({op, dtype, chip, chip.vector_cores}));
  }
}
BENCHMARK_CAPTURE(tiling, cann, "cann");
BENCHMARK_CAPTURE(tiling, fused, "fused");

// A tiny transpose from its first phase to its result. A reset makes it plan and tile again.
void launch(benchmark::State& state, bool reset) {
  Runtime runtime(load_chip("910b2"));
  const Planner cann = find_planner("cann");
  const Tensor view = runtime.tensor({.shape = {4, 8}}).with_view({{8, 4}, {1, 8}});
  for ([[maybe_unused]] const auto iteration : state) {
    if (reset) runtime.reset();
    Executor executor(runtime);
    executor.contiguous(view, cann);
    executor.launch(runtime.stream());
    runtime.synchronize();
    benchmark::DoNotOptimize(runtime.take_launches());
  }
}
BENCHMARK_CAPTURE(launch, repeated, false)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(launch, after_reset, true)->Unit(benchmark::kMicrosecond);

void new_runtime(benchmark::State& state) {
  const Chip chip = load_chip("910b2");
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(Runtime(chip).now());
  }
}
BENCHMARK(new_runtime)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace npusim
