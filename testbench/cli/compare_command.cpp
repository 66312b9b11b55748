// npusim compare: planners side by side.
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/report_option.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/compare/rows.hpp"
#include "testbench/studies/compare/tables.hpp"
#include "testbench/studies/compare/wording.hpp"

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

std::string titled_table(std::string_view title, const HtmlTable& cells) {
  return cells.rows.empty() ? ""
                            : fmt::format("{}\n{}\n", printable(title), text_table(cells).text());
}

// To fit a terminal, the cells of each view become a line above the rows of its planners.
std::string titled_views(std::string_view title, const HtmlTable& cells, std::size_t planners) {
  if (cells.rows.empty() || planners == 1) return titled_table(title, cells);
  std::istringstream lines(text_table(cells, 3).text());
  const auto next_line = [&] {
    std::string line;
    std::getline(lines, line);
    return "  " + line + "\n";
  };
  std::string text = fmt::format("{}\n{}", title, next_line());
  text += next_line();
  for (std::size_t index = 0; index < cells.rows.size(); ++index) {
    const std::vector<HtmlCell>& row = cells.rows[index];
    if (index % planners == 0) {
      text += fmt::format("{}: {}, count {}\n", printable(row[0].text), row[2].text, row[1].text);
    }
    text += next_line();
  }
  return text + "\n";
}

std::string comparison_text(const Comparison& comparison) {
  const std::string& first = comparison.options.planners.front();
  const std::size_t planners = comparison.totals.size();
  std::string text =
      printable(fmt::format("{}: {}", comparison.workload, comparison.footnotes().conditions())) +
      "\n\n";
  if (!comparison.options.counted_only) {
    text += titled_views("Every view, one use", views_table(comparison, true), planners);
    text += titled_views("Matmul operands, left out of the totals", views_table(comparison, false),
                         planners);
  }
  text += titled_table("Cases that failed", failures_table(comparison));
  text += titled_table(fmt::format("Where {} loses most", first), losses_table(comparison));
  text += titled_table("Totals, weighted by count", totals_table(comparison));
  text += titled_table("Gains over " + first, gains_table(comparison));
  for (const std::string_view line : table_legend) text += fmt::format("{}\n", line);
  return text + "\n" + sentence_lines(verdict_sentences(comparison));
}

int compare(const Arguments& arguments) {
  const CompareOptions options = read_compare_options(arguments);
  const bool json = arguments.has("--json");
  const bool csv_on_stdout = is_standard_output(arguments.text("--csv"));
  const Workload workload = read_workload(arguments);
  std::optional<OutputFile> csv;
  if (arguments.has("--csv")) csv.emplace(arguments.text("--csv"));
  ReportFile report(arguments);

  const Comparison comparison = compare_planners(workload, options, read_batch_options(arguments));
  if (json) print_output(comparison_json_lines(comparison));
  if (json || csv_on_stdout) {
    for (const std::string& sentence : comparison.footnotes().sentences()) log_info(sentence);
  } else {
    print_output(comparison_text(comparison));
  }
  if (csv) {
    csv->write(comparison_csv(comparison));
    csv->commit();
  }
  report.write(comparison);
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
