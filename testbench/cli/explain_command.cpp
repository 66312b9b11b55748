#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/studies/explain/explanation.hpp"

namespace npusim {
namespace {

// The arguments for B: those for A, changed by each --versus.
Arguments versus_arguments(Arguments arguments) {
  const std::vector<std::string> options{"planner", "chip", "l2"};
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

using Sides = std::pair<std::vector<Case>, std::vector<Case>>;

// A --case need only match in one of the two.
Sides read_both_workloads(const Arguments& arguments) {
  Workload a = read_whole_workload(arguments, "WORKLOAD");
  Workload b = read_whole_workload(arguments, "OTHER");
  const auto globs_for = [&](const Workload& own, const Workload& other) {
    const std::vector<std::string> all = arguments.list("--case");
    std::vector<std::string> globs = all;
    std::erase_if(globs, [&](const std::string& glob) {
      return !has_case(own, glob) && has_case(other, glob);
    });
    return globs.empty() ? all : globs;
  };
  const std::vector<std::string> globs_for_b = globs_for(b, a);
  select_cases(a, globs_for(a, b));
  select_cases(b, globs_for_b);
  return {a.cases, b.cases};
}

// The cases for A and for B; none for B when each case stands alone.
Sides read_sides(const Arguments& arguments) {
  if (arguments.has("OTHER")) {
    auto [a, b] = read_both_workloads(arguments);
    if (a.size() == 1) a.resize(b.size(), Case(a.front()));
    if (b.size() == 1) b.resize(a.size(), Case(b.front()));
    if (a.size() == b.size()) return {a, b};
    fail("cannot pair {} cases with {}; choose some with --case", a.size(), b.size());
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
