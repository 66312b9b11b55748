// npusim plan: shows each case's plan and the rule that chose it.
#include <nlohmann/json.hpp>
#include <utility>

#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/studies/summaries.hpp"

namespace npusim {
namespace {

int plan(const Arguments& arguments) {
  const RunOptions options = read_run_options(arguments);
  const Workload workload = read_workload(arguments);
  ExitStatus status;
  std::string separator;
  for (const Case& item : workload.cases) {
    const Result result = plan_case(item, options);
    status.add(result.status);
    if (arguments.has("--json")) {
      log_result(item, result);
      print_output(json_line(plan_to_json(result)));
    } else {
      print_output(std::exchange(separator, "\n") + plan_text(item, result));
    }
  }
  return status.code();
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Show the plan, and the rule that chose it, without simulating",
          .options = common_options(
              {"WORKLOAD", "--case", "--chip", "--set", "--planner", "--l2", "--json"}),
          .footer = "Example:\n  npusim plan 'float16[8,384,12,64].permute(0,2,1,3)[:, :, ::2]'",
          .run = plan};
}

}  // namespace npusim
