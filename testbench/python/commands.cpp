#include "testbench/python/commands.hpp"

#include <nlohmann/json.hpp>
#include <optional>

#include "base/output_file.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/compare/report.hpp"
#include "testbench/compare/rows.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/sweep/report.hpp"

namespace npusim::python {
namespace {

// Cases always run in workers. Then Ctrl-C stops even a long one at once, threads run side by side,
// and a crash or a lack of memory cannot take the interpreter with it.
BatchOptions prepare(Call& call) {
  select_cases(call.workload, call.arguments.list("--case"));
  BatchOptions batch = read_batch_options(call.arguments);
  batch.isolate = true;
  batch.poll = call.poll;
  return batch;
}

// Opened before the work, so that a bad path costs none.
class Report {
 public:
  explicit Report(const Arguments& arguments) {
    if (arguments.has("--html")) file_.emplace(arguments.text("--html"));
  }

  void write(const std::function<std::string()>& page) {
    if (!file_) return;
    file_->write(page());
    file_->commit();
  }

 private:
  std::optional<OutputFile> file_;
};

}  // namespace

std::string plan(Call call) {
  prepare(call);
  const RunOptions options = read_run_options(call.arguments);
  std::string rows;
  for (const Case& item : call.workload.cases) {
    call.poll();
    rows += json_line(plan_to_json(plan_case(item, options)));
  }
  return rows;
}

std::string run(Call call) {
  const BatchOptions batch = prepare(call);
  std::string rows;
  run_cases(call.workload.cases, read_run_options(call.arguments), batch,
            [&](std::size_t, const Result& result) { rows += json_line(result_to_json(result)); });
  return rows;
}

std::string compare(Call call) {
  const BatchOptions batch = prepare(call);
  const Arguments& arguments = call.arguments;
  CompareOptions options{.run = read_run_options(arguments),
                         .matmul_operands = arguments.has("--matmul-operands"),
                         .step_us = arguments.positive_number("--step-us")};
  if (arguments.has("--planners")) options.planners = split_list(arguments.text("--planners"));
  Report report(arguments);
  const Comparison comparison = compare_planners(call.workload, options, batch);
  report.write([&] { return html_report(comparison); });
  return comparison_json_lines(comparison);
}

void sweep(Call call, std::vector<SweepAxis> axes, Shard shard, const BatchFunction& run_jobs) {
  const Arguments& arguments = call.arguments;
  const SweepOptions options{
      .path = arguments.text("--out"), .shard = shard, .batch = prepare(call), .run = run_jobs};
  const Sweep grid(std::move(call.workload), std::move(axes), read_run_options(arguments));
  Report report(arguments);
  const std::vector<SavedRow> rows = run_sweep(grid, options);
  report.write([&] {
    return sweep_report(grid, analyse_sweep(grid, rows, arguments.has("--matmul-operands")));
  });
}

}  // namespace npusim::python
