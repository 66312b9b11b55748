// Reading a large torch.profiler trace: the program's time and peak memory.
#include <fmt/format.h>

#include <array>
#include <fstream>

#include "tests/benchmarks/command.hpp"

namespace npusim {
namespace {

// The slowest kind of trace: no blanks, and every event an operator's call with strides. Its 1,000
// lengths make 2,000 cases.
void write_trace(const std::string& path, std::int64_t bytes) {
  std::ofstream file(path);
  file << R"({"schemaVersion":1,"traceEvents":[)";
  for (std::int64_t event = 0; file.tellp() < bytes; ++event) {
    constexpr std::array names{"clone", "copy_", "matmul", "bmm"};
    const std::int64_t round = event / std::ssize(names);
    const std::int64_t tokens = 2 + round % 1000;
    const bool inner = event % 2 == 1;
    file << fmt::format(
        R"({{"ph":"X","cat":"cpu_op","name":"aten::{0}","pid":7,"tid":7,"ts":{1}.125,"dur":{2},)"
        R"("args":{{"External id":{3},"Record function id":0,"Concrete Inputs":["","","0"],)"
        R"("Input type":["c10::Half","c10::Half","Scalar"],"Input Dims":[[12,{4},64],[12,{4},64],[]],)"
        R"("Input Strides":[[64,768,1],[64,768,1],[]],"Ev Idx":{3}}}}},)"
        "\n",
        names.at(event % names.size()), 7337440504296 + 10 * event, inner ? 5 : 18, event, tokens);
  }
  file << R"({"ph":"i","name":"Record Window End"}]})";
}

void read_trace(benchmark::State& state) {
  const TemporaryFolder folder;
  write_trace(folder.path() / "trace.json", state.range(0) * 1'000'000);
  time_command(state, folder, {NPUSIM_PROGRAM, "plan", "trace.json", "--json"});
}
BENCHMARK(read_trace)
    ->ArgName("MB")
    ->Arg(100)
    ->Arg(1000)
    ->Arg(4000)
    ->UseRealTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace npusim
