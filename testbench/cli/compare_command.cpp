// npusim compare: planners side by side.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/studies/compare/report.hpp"
#include "testbench/studies/compare/rows.hpp"

namespace npusim {
namespace {

constexpr std::string_view planner_option = "--planner";

CompareOptions read_compare_options(Arguments arguments) {
  std::vector<std::string> planners;
  for (const std::string& list : arguments.list(planner_option)) {
    std::ranges::copy(split_list(list), std::back_inserter(planners));
  }
  arguments.given.erase(std::string(planner_option));
  return {.planners = planners,
          .run = read_run_options(arguments),
          .matmul_operands = arguments.has("--matmul-operands"),
          .counted_only = arguments.has("--summary"),
          .step_us = arguments.positive_number("--step-us")};
}

int compare(const Arguments& arguments) {
  const CompareOptions options = read_compare_options(arguments);
  const bool json = arguments.has("--json");
  const bool csv_on_stdout = is_standard_output(arguments.text("--csv"));
  const Workload workload = read_workload(arguments);
  std::optional<OutputFile> csv = open_output(arguments, "--csv");
  std::optional<OutputFile> page = open_report(arguments);

  const Comparison comparison = compare_planners(workload, options, read_batch_options(arguments));
  if (json) print_output(comparison_json_lines(comparison));
  if (json || csv_on_stdout) {
    for (const std::string& sentence : comparison.footnotes().sentences()) log_info(sentence);
  } else {
    print_output(comparison_text(comparison));
  }
  if (csv) complete(*csv, comparison_csv(comparison));
  if (page) complete_report(*page, html_report(comparison));
  return comparison.exit_code();
}

}  // namespace

Command compare_command() {
  const std::vector<Option> own{
      {.name = std::string(planner_option),
       .value = "A,B,...",
       .help = fmt::format("The planners; gains count from the first (default: {})",
                           fmt::join(default_planners, ",")),
       .repeatable = true},
      {"--step-us", "N", "Also give times as a share of a model step of N microseconds"},
      {"--summary", "", "Print totals only, and skip the matmul operands that they leave out"},
      {"--csv", "FILE", "Write the rows of --json as CSV; - is standard output"},
      report_option(),
  };
  return {
      .name = "compare",
      .summary = "Set planners side by side: time, traffic, and where each gain comes from",
      .options = common_options({"WORKLOAD", "--case", "--matmul-operands", "--chip", "--set",
                                 "--l2", "--timing-only", "--check", "--rtl", "--jobs", "--json"},
                                own),
      .footer =
          "Examples:\n"
          "  npusim compare bert_base --timing-only --html report.html\n"
          "  npusim compare views.jsonl --planner cann,fused --step-us 12000 --csv rows.csv",
      .run = compare};
}

}  // namespace npusim
