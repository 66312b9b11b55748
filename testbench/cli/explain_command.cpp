// npusim explain: why a case takes the time it does.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/studies/explain/explanation.hpp"
#include "testbench/studies/explain/sides.hpp"

namespace npusim {
namespace {

// The arguments for B: those for A, changed by each --versus.
Arguments versus_arguments(Arguments arguments) {
  const std::vector<std::string> options = variable_keys();
  for (const std::string& change : arguments.list("--versus")) {
    const std::size_t equals = change.find('=');
    if (equals == std::string::npos) {
      fail("--versus takes KEY=VALUE, such as planner=fused or hbm.gb_per_s=3200, not '{}'",
           change);
    }
    const std::string key = to_lower(trim(change.substr(0, equals)));
    if (std::ranges::count(options, key) > 0) {
      arguments.given["--" + key] = {change.substr(equals + 1)};
    } else if (closest_name(key, options)) {
      fail("--versus has no key '{}'{}", key, suggestion(key, options));
    } else {
      arguments.given["--set"].push_back(change);
    }
  }
  return arguments;
}

Sides read_sides(const Arguments& arguments) {
  if (arguments.has("OTHER")) {
    const Workload a = read_whole_workload(arguments, "WORKLOAD");
    return pair_cases(a, read_whole_workload(arguments, "OTHER"), arguments.list("--case"));
  }
  std::vector<Case> a = read_workload(arguments).cases;
  if (arguments.has("--versus")) return {a, a};
  if (a.size() == 2) return {{a.front()}, {a.back()}};
  return {a, {}};
}

int run_explain(const Arguments& arguments) {
  if (arguments.has("--counters")) {
    print_output(counter_reference());
    return ExitStatus::success;
  }
  if (!arguments.has("WORKLOAD")) fail("explain needs a WORKLOAD; see `npusim explain --help`");
  const RunOptions options_a = read_run_options(arguments);
  const RunOptions options_b = read_run_options(versus_arguments(arguments));
  auto [a, b] = read_sides(arguments);
  for (const std::string& change : arguments.list("--versus")) {
    for (Case& item : b) item.name += " with " + change;
  }

  Runner runner;
  ExitStatus status;
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::vector<Explanation> sides{explain_case(runner, a[i], options_a)};
    if (!b.empty()) sides.push_back(explain_case(runner, b[i], options_b));
    for (const Explanation& side : sides) status.add(side.result.status);
    print_output((i == 0 ? "" : "\n\n") + explanation_text(sides));
  }
  return status.code();
}

}  // namespace

Command explain_command() {
  std::vector<Option> options = common_options(
      {"WORKLOAD", "--case", "--chip", "--set", "--planner", "--l2", "--timing-only", "--transfers",
       "--check", "--rtl"},
      {{.name = "OTHER", .help = "A second workload, shown beside the first"},
       {.name = "--versus",
        .value = "KEY=VALUE",
        .help = "Show it beside a run with another planner, chip, l2 or chip parameter",
        .repeatable = true},
       {.name = "--counters", .help = "List every counter with its unit and meaning, and stop"}});
  std::ranges::find(options, "WORKLOAD", &Option::name)->required = false;
  return {.name = "explain",
          .summary = "Show why a case takes the time it does, or two side by side",
          .options = options,
          .footer =
              "A workload of two cases is shown side by side too.\n\n"
              "Examples:\n"
              "  npusim explain 'float16[4096,1024][:, :512]' 'float16[4096,1024][:, ::2]'\n"
              "  npusim explain 'float16[512,64,64].permute(0,2,1)[::2]' --versus planner=fused",
          .run = run_explain};
}

}  // namespace npusim
