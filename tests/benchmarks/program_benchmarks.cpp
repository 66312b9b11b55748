// How long a kernel's author waits, from the source of examples/ascendc/add.asc to its verdict.
#include <fmt/format.h>

#include "tests/benchmarks/command.hpp"

namespace npusim {
namespace {

constexpr const char* add_source = NPUSIM_SOURCE_FOLDER "/examples/ascendc/add.asc";

void compile_program(benchmark::State& state) {
  time_command(state, {}, {NPUSIM_COMPILER, add_source, "-o", "add"});
}
BENCHMARK(compile_program)->Apply(in_real_time);

// It adds 4 million pairs on 8 cores.
void scale_program(benchmark::State& state, const std::vector<std::string>& options) {
  const TemporaryFolder folder;
  const std::string tiles = fmt::format("-DTILES={}", 128 * state.range(0));
  if (run_process({{NPUSIM_COMPILER, add_source, tiles, "-o", folder.path() / "add"}}).status !=
      0) {
    return state.SkipWithError("it does not compile");
  }
  std::vector<std::string> words{NPUSIM_PROGRAM, "exec", "--", "./add"};
  words.insert(words.begin() + 2, options.begin(), options.end());
  time_command(state, folder, words);
}
BENCHMARK_CAPTURE(scale_program, plain, {})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_program, check, {"--check"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_program, trace, {"--trace", "t.json"})->Apply(at_two_sizes);

}  // namespace
}  // namespace npusim
