// Whole commands, each at a usual size and at ten times that, and the built-in steps.
#include <fmt/format.h>

#include "base/output_file.hpp"
#include "tests/benchmarks/command.hpp"

namespace npusim {
namespace {

using Words = std::vector<std::string>;

void time_run(benchmark::State& state, const TemporaryFolder& folder, const std::string& workload,
              const Words& options) {
  Words words{NPUSIM_PROGRAM, "run", workload, "--jobs", "1"};
  words.insert(words.end(), options.begin(), options.end());
  time_command(state, folder, words);
}

// A transposition of 40 MiB.
void scale_view(benchmark::State& state, const Words& options) {
  time_run(state, {}, fmt::format("float16[{},20480].t()", 1024 * state.range(0)), options);
}
BENCHMARK_CAPTURE(scale_view, checked, {})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_view, timing_only, {"--timing-only"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_view, check, {"--check"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_view, trace, {"--timing-only", "--trace", "t.json"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_view, vcd, {"--timing-only", "--vcd", "t.vcd"})->Apply(at_two_sizes);

// Twelve layers of attention, over 256 tokens.
void scale_step(benchmark::State& state, const Words& options) {
  const TemporaryFolder folder;
  const std::string layer = R"json("tensors": {"w": "float16[256,256]"}, "sequence": [
      {"out": "q", "op": "MatMul", "in": ["x", "w.t()"]},
      {"out": "h", "copy": "q.view(256,4,64).permute(1,0,2)"},
      {"out": "s", "op": "MatMul", "in": ["h", "h.mT"]},
      {"out": "p", "op": "SoftmaxV2", "in": ["s"]},
      {"out": "o", "op": "MatMul", "in": ["p", "h"]},
      {"out": "j", "copy": "o.permute(1,0,2)"},
      {"out": "x", "op": "Add", "in": ["x", "j.view(256,256)"]}])json";
  write_file(
      folder.path() / "step.json",
      fmt::format(
          R"({{"tensors": {{"x": "float16[256,256]"}}, "sequence": [{{"repeat": {}, {}}}]}})",
          12 * state.range(0), layer));
  time_run(state, folder, "step.json", options);
}
BENCHMARK_CAPTURE(scale_step, checked, {})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_step, timing_only, {"--timing-only"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_step, check, {"--check"})->Apply(at_two_sizes);
BENCHMARK_CAPTURE(scale_step, trace, {"--timing-only", "--trace", "t.json"})->Apply(at_two_sizes);

// 2,000 tiny transpositions, of 97 shapes.
void scale_cases(benchmark::State& state) {
  const TemporaryFolder folder;
  std::string cases;
  for (std::int64_t n = 0; n < 2000 * state.range(0); ++n) {
    cases +=
        fmt::format(R"({{"op": "Transpose", "dtype": "float16", "input": [{},8], "perm": [1,0]}})"
                    "\n",
                    2 + n % 97);
  }
  write_file(folder.path() / "cases.jsonl", cases);
  time_run(state, folder, "cases.jsonl", {});
}
BENCHMARK(scale_cases)->Apply(at_two_sizes);

void built_in_step(benchmark::State& state, const std::string& name) {
  time_run(state, {}, name + "_step", {"--timing-only"});
}
BENCHMARK_CAPTURE(built_in_step, bert_base, "bert_base")->Apply(in_real_time);
BENCHMARK_CAPTURE(built_in_step, llama3_8b_decode, "llama3_8b_decode")->Apply(in_real_time);
BENCHMARK_CAPTURE(built_in_step, llama3_8b_prefill, "llama3_8b_prefill")->Apply(in_real_time);

}  // namespace
}  // namespace npusim
