// How fast each kernel simulates, beside what this host needs to move the same bytes for real.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "testbench/run/runner.hpp"
#include "testbench/workload/workload.hpp"
#include "traces/trace_files.hpp"

namespace npusim {
namespace {

struct Subject {
  const char* name;
  const char* workload;  // a view expression, or one case in JSON
  const char* planner = "cann";
};

// The copies all write 16 MiB.
constexpr auto subjects = std::to_array<Subject>({
    {"Transpose/rows", "float16[32,512,8,64].permute(0,2,1,3)"},
    {"Transpose/matrix", "float16[2048,4096].permute(1,0)"},
    {"Transpose/bytes", "uint8[4096,4096].permute(1,0)"},
    {"Slice", "float16[8192,3072][:,1024:2048]"},
    {"StridedSlice", "float32[2048,4096][:,::2]"},
    {"BroadcastTo", "float16[64,1,2048].expand(64,64,2048)"},
    {"AsStrided", "float16[32,512,8,64].permute(0,2,1,3)", "as-strided"},
    {"FusedCopy", "float16[2048,8192][:,:4096].permute(1,0)", "fused"},
    {"ViewCopy", R"({"dtype": "float16", "shape": [8192,1024], "strides": [1024,1],
                     "dst": {"shape": [8192,1024], "strides": [2048,1]}})"},
    {"TensorMove", R"({"op": "TensorMove", "dtype": "uint8", "input": [16777216]})"},
    {"Cast", R"({"op": "Cast", "dtype": "float32", "input": [8388608], "to_dtype": "float16"})"},
    {"TransData", R"({"op": "TransData", "dtype": "float16", "input": [2048,4096], "format": "ND",
                      "to_format": "FRACTAL_NZ", "output": [256,128,16,16]})"},
    {"MatMul", R"({"op": "MatMul", "dtype": "float16", "input": [512,512], "n": 512})"},
    {"ReduceSum", R"({"op": "ReduceSum", "dtype": "float32", "input": [1024,4096]})"},
});

enum class Mode : std::uint8_t { checked, timing_only, traced, rtl };

Case case_of(const Subject& subject) {
  const bool is_json = subject.workload[0] == '{';
  return (is_json ? parse_workload(subject.workload, subject.name)
                  : load_workload(subject.workload))
      .cases.front();
}

// Writing the file is part of the cost.
Result run_traced(Runner& runner, const Case& item, const RunOptions& options) {
  const auto path = std::filesystem::temp_directory_path() /
                    ("npusim_benchmark_" + std::to_string(getpid()) + ".json");
  TraceFiles files({.timeline_path = path});
  files.begin_case(item.name, chip_for(item, options).clock_mhz);
  Result result = runner.run(item, options, {.sink = &files});
  files.close();
  std::filesystem::remove(path);
  return result;
}

void simulate(benchmark::State& state, const Subject& subject, Mode mode) {
  const Case item = case_of(subject);
  RunOptions options{.planner = subject.planner};
  options.device.timing_only = mode == Mode::timing_only || mode == Mode::traced;
  if (mode == Mode::rtl) options.rtl_cores = {0};
  Runner runner;
  Result result = runner.run(item, options);  // builds the platform
  if (!result.ok()) return state.SkipWithError(result.error.c_str());
  for ([[maybe_unused]] const auto iteration : state) {
    result = mode == Mode::traced ? run_traced(runner, item, options) : runner.run(item, options);
  }
  state.SetBytesProcessed(state.iterations() * result.output_bytes);
  state.counters["cycles"] = {static_cast<double>(result.cycles),
                              benchmark::Counter::kIsIterationInvariantRate};
}

void plain_memcpy(benchmark::State& state) {
  const std::vector<char> from(16 * mib, 1);
  std::vector<char> to(from.size());
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), from.size()));
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(from));
}

template <class T>
void copy_axis(const View& from, const T* source, const View& to, T* target, std::size_t axis) {
  const std::int64_t extent = from.shape[axis];
  const std::int64_t read = from.strides[axis];
  const std::int64_t write = to.strides[axis];
  if (axis + 1 == from.shape.size()) {
    for (std::int64_t i = 0; i < extent; ++i) target[i * write] = source[i * read];
    return;
  }
  for (std::int64_t i = 0; i < extent; ++i) {
    copy_axis(from, source + i * read, to, target + i * write, axis + 1);
  }
}

template <class T>
void strided_loop_of(benchmark::State& state, const CopyRequest& request) {
  const View& from = request.src.view;
  const View to = request.dst ? request.dst->view : dense_view(from.shape);
  const std::vector<T> source(request.src.storage_elements, 1);
  std::vector<T> target(least_storage(to));
  for ([[maybe_unused]] const auto iteration : state) {
    copy_axis(from, source.data() + from.offset, to, target.data() + to.offset, 0);
    benchmark::DoNotOptimize(target.data());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * byte_size(from.shape, request.src.dtype));
}

void strided_loop(benchmark::State& state, const CopyRequest& request) {
  switch (element_bytes(request.src.dtype)) {
    case 1: return strided_loop_of<std::uint8_t>(state, request);
    case 2: return strided_loop_of<std::uint16_t>(state, request);
    case 4: return strided_loop_of<std::uint32_t>(state, request);
    default: state.SkipWithError("no loop for this element size");
  }
}

}  // namespace

void register_kernel_benchmarks() {
  for (const Subject& subject : subjects) {
    const auto add = [&](const std::string& variant, auto function, const auto&... arguments) {
      benchmark::RegisterBenchmark((subject.name + ("/" + variant)).c_str(), function, arguments...)
          ->Unit(benchmark::kMillisecond);
    };
    add("checked", simulate, subject, Mode::checked);
    add("timing_only", simulate, subject, Mode::timing_only);
    add("traced", simulate, subject, Mode::traced);
    add("rtl", simulate, subject, Mode::rtl);
    add("memcpy", plain_memcpy);
    if (const Case item = case_of(subject); item.request()) {
      add("strided_loop", strided_loop, *item.request());
    }
  }
}

}  // namespace npusim

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  npusim::register_kernel_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
