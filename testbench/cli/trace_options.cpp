#include "testbench/cli/trace_options.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/run/progress_bar.hpp"
#include "testbench/run/runner.hpp"
#include "traces/gtkwave_save.hpp"

namespace npusim {
namespace {

void parse_trace_window(std::string_view typed, TraceOptions& options) {
  const auto edge = [](std::string_view text, double absent) {
    return trim(text).empty() ? absent : parse_quantity(text, "us");
  };
  const std::size_t colon = typed.find(':');
  const std::optional<double> from = edge(typed.substr(0, colon), options.from_us);
  const std::optional<double> to = edge(typed.substr(colon + 1), options.to_us);
  if (colon == std::string_view::npos || !from || !to || from >= to) {
    fail("--trace-window takes FROM:TO in microseconds, such as 10:12.5, 10: or :20, not '{}'",
         typed);
  }
  options.from_us = *from;
  options.to_us = *to;
}

TraceOptions read_trace_options(const Arguments& arguments) {
  TraceOptions options{arguments.text("--trace"), arguments.text("--vcd")};
  for (const std::string_view name : {"--trace-cores", "--trace-window"}) {
    if (arguments.has(name) && !arguments.has("--trace") && !arguments.has("--vcd")) {
      fail("{} needs --trace or --vcd", name);
    }
  }
  if (arguments.has("--trace-cores")) {
    const auto most_cores = static_cast<std::int64_t>(find_parameter("vector.cores").most);
    options.cores = parse_cores(arguments.text("--trace-cores"), "--trace-cores", most_cores);
  }
  if (arguments.has("--trace-window")) {
    parse_trace_window(arguments.text("--trace-window"), options);
  }
  return options;
}

bool ran_a_traced_core(const Result& result, const TraceSink& sink) {
  return std::ranges::any_of(result.kernels, [&](const KernelResult& kernel) {
    return std::ranges::any_of(
        kernel.record.cores, [&](const CoreCounters& core) { return sink.wants_core(core.index); });
  });
}

}  // namespace

std::vector<Option> trace_options() {
  return {
      {"--trace", "FILE", "Write a timeline for Perfetto; gzipped if FILE ends in .gz"},
      {"--vcd", "FILE", "Write a waveform, with a GTKWave save file beside it"},
      {"--trace-cores", "LIST", "Trace only these cores, such as 0-3,47"},
      {"--trace-window", "FROM:TO", "Trace only these microseconds of each case, such as 10:20"},
      {"--profile-csv", "FILE", "Write the vendor profiler's kernel_details.csv"}};
}

TracedRun::TracedRun(const Arguments& arguments) : options_(read_trace_options(arguments)) {
  if (arguments.has("--trace") || arguments.has("--vcd")) files_.emplace(options_);
  if (arguments.has("--profile-csv")) profile_.emplace(arguments.text("--profile-csv"));
  for (const std::string_view name : {"--trace", "--vcd", "--profile-csv"}) {
    fills_standard_output_ |= is_standard_output(arguments.text(name));
  }
}

void TracedRun::run(const std::vector<Case>& cases, const RunOptions& options,
                    const BatchOptions& batch, const ResultSink& take) {
  const ResultSink profile_and_take = [&](std::size_t index, Result result) {
    if (profile_ && !result.kernels.empty()) profile_->add(result, chip_for(cases[index], options));
    take(index, std::move(result));
  };
  if (files_) {
    run_with_sink(cases, options, batch.progress, profile_and_take);
  } else {
    run_cases(cases, options, batch, profile_and_take);
  }
}

void TracedRun::close() {
  if (profile_) profile_->commit();
  if (!files_) return;
  files_->close();
  say_how_to_open();
}

void TracedRun::run_with_sink(const std::vector<Case>& cases, const RunOptions& options,
                              bool progress, const ResultSink& take) {
  Runner runner;
  ProgressBar bar(cases.size(), progress);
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
    take(i, std::move(result));
    bar.advance();
  }
  bar.clear();
  if (!any_core) log_warning("none of the cores that --trace-cores names ran a block");
  if (longest_us > 0 && longest_us < options_.from_us) {
    log_warning(fmt::format("--trace-window starts after the longest case has ended, at {:.2f} us",
                            longest_us));
  }
}

void TracedRun::say_how_to_open() const {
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
