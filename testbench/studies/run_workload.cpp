// Runs a workload's cases, and writes the traces, tables, dumps and page that the request names.
#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/studies/calls.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/profile_csv.hpp"
#include "testbench/studies/trace_request.hpp"

namespace npusim {
namespace {

bool ran_a_traced_core(const Result& result, const TraceSink& sink) {
  return std::ranges::any_of(result.kernels, [&](const KernelResult& kernel) {
    return std::ranges::any_of(
        kernel.record.cores, [&](const CoreCounters& core) { return sink.wants_core(core.index); });
  });
}

// As run_cases, but in this process, where the files are.
void trace_cases(const std::vector<Case>& cases, const RunOptions& options, const Request& request,
                 TraceFiles& files, const ResultSink& take) {
  Runner runner;
  Progress progress(cases.size());
  bool any_core = request.trace_cores.empty();
  double longest_us = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    double clock_mhz = 1;
    try {
      clock_mhz = chip_for(cases[i], options).clock_mhz;
    } catch (const Error& error) {
      log_debug(error.what());  // the case's result will tell of its bad chip
    }
    files.begin_case(cases[i].name, clock_mhz);
    Result result =
        runner.run(cases[i], options, {.index = static_cast<std::int64_t>(i), .sink = &files});
    any_core = any_core || !result.ok() || ran_a_traced_core(result, files);
    longest_us = std::max(longest_us, result.total_us);
    take(i, std::move(result));
    progress.advance();
  }
  if (!any_core) log_warning("none of the cores that --trace-cores names ran a block");
  if (longest_us > 0 && request.trace_window && longest_us < request.trace_window->from_us) {
    log_warning(fmt::format("--trace-window starts after the longest case has ended, at {:.2f} us",
                            longest_us));
  }
}

}  // namespace

void run_workload(Workload workload, const Request& request, const Show<Case, Result>& show,
                  const Show<>& finish) {
  refuse_shared_paths(request, workload);
  select_cases(workload, request.cases);
  const RunOptions options = request.run_options();
  // All are opened first, so that a bad path costs no work.
  std::optional<TraceFiles> traces;
  if (const auto wanted = trace_options(request)) traces.emplace(*wanted);
  std::optional<ProfileCsv> profile;
  if (!request.profile_csv.empty()) profile.emplace(request.profile_csv);
  std::optional<OutputFile> page = open_if_named(request.html);
  std::optional<LockedFile> dump_lock;
  if (!request.dump.empty()) dump_lock = claim_dump_folder(request.dump);

  std::vector<ComparedView> views;
  const auto take = [&](std::size_t index, const Result& result) {
    const Case& item = workload.cases[index];
    if (profile && !result.kernels.empty()) profile->add(result, chip_for(item, options));
    if (page) views.push_back({item, {outcome_of(item, result, options)}});
    show(item, result);
  };
  traces ? trace_cases(workload.cases, options, request, *traces, take)
         : run_cases(workload.cases, options, request.batch_options(), take);
  finish();
  if (page)
    page->commit(run_html(workload.name, std::move(views), options, request.matmul_operands));
  if (profile) profile->commit();
  if (traces) traces->close();
  say_how_to_open_traces(request);
}

}  // namespace npusim
