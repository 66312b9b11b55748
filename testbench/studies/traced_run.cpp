#include "testbench/studies/traced_run.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "testbench/run/progress_bar.hpp"
#include "testbench/run/runner.hpp"
#include "traces/gtkwave_save.hpp"

namespace npusim {
namespace {

bool ran_a_traced_core(const Result& result, const TraceSink& sink) {
  return std::ranges::any_of(result.kernels, [&](const KernelResult& kernel) {
    return std::ranges::any_of(
        kernel.record.cores, [&](const CoreCounters& core) { return sink.wants_core(core.index); });
  });
}

}  // namespace

TracedRun::TracedRun(TraceOptions options, const std::string& profile_path)
    : options_(std::move(options)) {
  if (!options_.timeline_path.empty() || !options_.waveform_path.empty()) files_.emplace(options_);
  if (!profile_path.empty()) profile_.emplace(profile_path);
}

void TracedRun::run(const std::vector<Case>& cases, const RunOptions& options,
                    const BatchOptions& batch, const ResultSink& take) {
  const ResultSink profile_and_take = [&](std::size_t index, Result result) {
    if (profile_ && !result.kernels.empty()) profile_->add(result, chip_for(cases[index], options));
    take(index, std::move(result));
  };
  if (!files_) return run_cases(cases, options, batch, profile_and_take);

  Runner runner;
  ProgressBar bar(cases.size(), batch.progress);
  bool any_core = options_.cores.empty();
  double longest_us = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    double clock_mhz = 1;
    try {
      clock_mhz = chip_for(cases[i], options).clock_mhz;
    } catch (const Error& error) {
      log_debug(error.what());  // the case's result will tell of its bad chip
    }
    files_->begin_case(cases[i].name, clock_mhz);
    Result result =
        runner.run(cases[i], options, {.index = static_cast<std::int64_t>(i), .sink = &*files_});
    any_core = any_core || !result.ok() || ran_a_traced_core(result, *files_);
    longest_us = std::max(longest_us, result.total_us);
    bar.clear();
    profile_and_take(i, std::move(result));
    bar.advance();
  }
  bar.clear();
  if (!any_core) log_warning("none of the cores that --trace-cores names ran a block");
  if (longest_us > 0 && longest_us < options_.from_us) {
    log_warning(fmt::format("--trace-window starts after the longest case has ended, at {:.2f} us",
                            longest_us));
  }
}

void TracedRun::close() {
  if (profile_) profile_->commit();
  if (!files_) return;
  files_->close();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(options_.timeline_path, ignored)) {
    log_info(fmt::format("timeline: open {} at https://ui.perfetto.dev", options_.timeline_path));
  }
  const std::string save_path = beside_waveform(options_.waveform_path, ".gtkw");
  if (!options_.waveform_path.empty() && std::filesystem::is_regular_file(save_path, ignored)) {
    log_info(fmt::format("waveform: gtkwave {}", save_path));
  }
}

}  // namespace npusim
