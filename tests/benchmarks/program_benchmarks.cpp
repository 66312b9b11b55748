// How long a kernel's author waits, from the source of examples/ascendc/add.asc to its verdict.
#include <benchmark/benchmark.h>

#include "base/process.hpp"

namespace npusim {
namespace {

bool compile_add(const TemporaryFolder& folder) {
  return run_process({{NPUSIM_COMPILER, NPUSIM_SOURCE_FOLDER "/examples/ascendc/add.asc", "-o",
                       folder.path() / "add"}})
             .status == 0;
}

void compile_a_small_program(benchmark::State& state) {
  const TemporaryFolder folder;
  for ([[maybe_unused]] const auto turn : state) {
    if (!compile_add(folder)) return state.SkipWithError("it does not compile");
  }
}
BENCHMARK(compile_a_small_program)->UseRealTime()->Unit(benchmark::kMillisecond)->MinTime(3);

void run_a_small_program_checked(benchmark::State& state) {
  const TemporaryFolder folder;
  if (!compile_add(folder)) return state.SkipWithError("it does not compile");
  const Process exec{{"sh", "-c", R"("$0" exec --check -- "$1" >/dev/null 2>&1)", NPUSIM_PROGRAM,
                      folder.path() / "add"}};
  for ([[maybe_unused]] const auto turn : state) {
    if (run_process(exec).status != 0) return state.SkipWithError("it fails");
  }
}
BENCHMARK(run_a_small_program_checked)->UseRealTime()->Unit(benchmark::kMillisecond)->MinTime(3);

}  // namespace
}  // namespace npusim
