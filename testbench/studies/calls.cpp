#include "testbench/studies/calls.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/progress.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/sweep/identity.hpp"
#include "testbench/studies/sweep/models.hpp"
#include "testbench/studies/sweep/row_format.hpp"
#include "testbench/studies/validate/fit.hpp"
#include "testbench/studies/validate/replay_report.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {

void plan_workload(Workload workload, const Request& request, const Show<Case, Result>& show) {
  refuse_shared_paths(request, workload);
  select_cases(workload, request.cases);
  const RunOptions options = request.run_options();
  Progress progress(workload.cases.size());
  for (const Case& item : workload.cases) {
    show(item, plan_case(item, options));
    progress.advance();
  }
}

void compare_workload(Workload workload, const Request& request, const Show<Comparison>& show) {
  refuse_shared_paths(request, workload);
  select_cases(workload, request.cases);
  const CompareOptions options{.planners = request.planners,
                               .run = request.run_options(),
                               .matmul_operands = request.matmul_operands,
                               .counted_only = request.summary,
                               .step_us = request.step_us,
                               .draws = request.draws.count};
  std::optional<OutputFile> csv = open_if_named(request.csv);
  std::optional<OutputFile> page = open_if_named(request.html);
  const Comparison comparison = compare_planners(workload, options, request.batch_options());
  show(comparison);
  if (csv) csv->commit(comparison_csv(comparison));
  if (page) page->commit(html_report(comparison));
}

void sweep_workloads(const std::vector<Workload>& workloads, const Request& request,
                     const Show<SavedSweep, std::size_t>& show) {
  for (const Workload& workload : workloads) refuse_shared_paths(request, workload);
  if (request.vary.empty() && request.towards.empty()) fail("a sweep needs --vary or --towards");
  if (!request.towards.empty() && (!request.vary.empty() || request.one_at_a_time)) {
    fail("--towards chooses its own points, so it takes neither --vary nor --one-at-a-time");
  }
  auto [workload, models] = join_workloads(workloads, request.cases);
  SweepPlan plan{.draws = static_cast<std::size_t>(request.draws.count),
                 .one_at_a_time = request.one_at_a_time,
                 .models = std::move(models)};
  if (!request.towards.empty()) plan.towards = load_chip(request.towards);
  const Sweep sweep(std::move(workload), request.vary, request.run_options(),
                    build_hash(request.host.worker_command), std::move(plan));
  // A bad cost or output should show before the work, and a sweep that is killed should leave no
  // temporary file behind.
  const SummaryOptions summary = request.summary_options();
  if (!summary.costs.empty())
    point_costs(sweep.grid(), sweep.grid().base_point(), summary.costs, /*whole=*/true);
  for (const OutputPath& path : {request.html, request.gains}) {
    if (!path.empty()) require_writable(path);
  }
  run_sweep(sweep,
            {request.out, request.shard, request.batch_options(), request.run_jobs, request.aloud});
  const SavedSweep saved = load_sweep(request.out);
  show(saved, sweep.grid().row_count());
  if (!request.html.empty()) write_file(request.html, sweep_html(saved, summary));
  if (!request.gains.empty())
    write_file(request.gains, sweep_gain_rows(saved, summary, is_csv_path(request.gains)));
}

void report_file(const Request& request, const Show<SavedReport>& show) {
  refuse_shared_paths(request);
  const SummaryOptions summary = request.summary_options();
  std::optional<OutputFile> page = open_if_named(request.html);
  std::optional<OutputFile> gains = open_if_named(request.gains);
  const SavedReport report = report_saved_file(request.saved_rows, summary);
  if (!report.sweep && (gains || !summary.costs.empty())) {
    fail("--gains and --cost are for a sweep's rows, and these are a run's");
  }
  show(report);
  if (page) page->commit(report.html);
  if (gains) gains->commit(sweep_gain_rows(*report.sweep, summary, is_csv_path(request.gains)));
}

void validate_file(const Request& request,
                   const Show<Validation, std::vector<FittedConstant>>& show) {
  RunOptions options = request.run_options();
  Measurements measurements = load_measurements(request.measurements, options);
  refuse_shared_paths(request, measurements.workload);
  for (const std::string& warning : measurements.workload.warnings) log_warning(warning);
  select_cases(measurements.workload, request.cases);
  // A faulty row may have been a launch of any case.
  if (!request.cases.empty()) std::erase_if(measurements.skipped, std::not_fn(&SkippedRow::failed));
  if (measurements.profiled) options.chip = measurements.profiled->chip;
  std::optional<OutputFile> fit = open_if_named(request.fit);
  std::optional<OutputFile> page = open_if_named(request.html);

  Validation validation = validate(measurements, options, request.batch_options());
  Calibration fitted;
  if (fit && !validation.rows.empty()) {
    fitted = calibrate(validation, options, request.batch_options());
    fit->commit(format_chip(fitted.chip));
  }
  for (const auto& [group, rows] : by_group(validation.rows)) fit_formula(rows);
  show(validation, fitted.constants);
  if (validation.rows.empty()) {
    fail("{} has no row with a measured time that can be simulated", validation.name);
  }
  if (page) page->commit(report_html(validation, fitted.constants));
}

void replay_file(const Request& request, const Show<Replay>& show) {
  if (!request.fit.empty() || !request.cases.empty()) {
    fail("--replay runs the whole profile as it is, so it takes neither --fit nor --case");
  }
  refuse_shared_paths(request);
  const RunOptions options = request.run_options();
  const Profile profile = load_profile(request.measurements, options);
  std::optional<OutputFile> page = open_if_named(request.html);
  const Replay replay = replay_profile(profile, options, request.batch_options());
  show(replay);
  if (page) page->commit(replay_html(replay));
}

}  // namespace npusim
