// npusim run: simulates a workload, checks every byte and reports where the time went.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/cli/run_summary.hpp"
#include "testbench/cli/trace_options.hpp"
#include "testbench/run/dump.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

int run(const Arguments& arguments) {
  const RunOptions options = read_run_options(arguments);
  BatchOptions batch = read_batch_options(arguments);
  const Workload workload = read_workload(arguments);
  const bool json = arguments.has("--json");
  // Rows that stream to the terminal show the progress themselves.
  batch.progress = !json || isatty(STDOUT_FILENO) == 0;

  TracedRun traced(arguments);
  const bool table = !json && !traced.fills_standard_output();
  RunSummary summary(arguments.has("--matmul-operands"));
  ReportFile report(arguments);
  std::optional<LockedFile> dump_lock;
  if (!options.dump_folder.empty()) dump_lock = claim_dump_folder(options.dump_folder);
  ExitStatus status;
  traced.run(workload.cases, options, batch, [&](std::size_t index, const Result& result) {
    report.add(workload.cases[index], result, options);
    status.add(result.status);
    if (json) print_output(json_line(result_to_json(result)));
    if (!table) return log_result(workload.cases[index], result);
    if (!result.ok()) log_error(result.error);
    summary.add(result_row(result));
  });
  if (table) print_output(summary.text());
  report.write_run(workload, options);
  traced.close();
  return status.code();
}

}  // namespace

Command run_command() {
  std::vector<Option> outputs = trace_options();
  outputs.push_back(report_option());
  return {.name = "run",
          .summary = "Simulate, check every byte, and report the time and where it went",
          .options = common_options(
              {"WORKLOAD", "--case", "--matmul-operands", "--chip", "--set", "--planner", "--l2",
               "--timing-only", "--transfers", "--check", "--rtl", "--dump", "--jobs", "--json"},
              outputs),
          .footer =
              "Examples:\n"
              "  npusim run 'float16[8,384,12,64].permute(0,2,1,3)'\n"
              "  npusim run views.jsonl --chip 910b4 --set l2.mib=48 --timing-only --json",
          .run = run};
}

}  // namespace npusim
