// Times a whole command, from the start of its process, and notes its peak memory.
#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "base/process.hpp"
#include "base/text_file.hpp"

namespace npusim {

// It runs in the folder. GNU time starts it, or it would inherit this process's peak.
inline void time_command(benchmark::State& state, const TemporaryFolder& folder,
                         const std::vector<std::string>& words) {
  Process process{
      {"sh", "-c", R"(cd "$0" && exec time -f %M -o kib "$@" >/dev/null)", folder.path()}};
  process.words.insert(process.words.end(), words.begin(), words.end());
  process.error_path = folder.path() / "errors";
  for ([[maybe_unused]] const auto iteration : state) {
    if (run_process(process).status != 0) {
      return state.SkipWithError(read_file_bytes(process.error_path).c_str());
    }
  }
  state.counters["peak_MiB"] = std::stod(read_file_bytes(folder.path() / "kib")) / 1024;
}

inline void in_real_time(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

// For a job whose size is `state.range(0)` times the usual one.
inline void at_two_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(in_real_time)->ArgName("size")->Arg(1)->Arg(10);
}

}  // namespace npusim
