// npusim compare: planners side by side.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/text.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/common_options.hpp"
#include "testbench/cli/table.hpp"
#include "testbench/compare/report.hpp"
#include "testbench/compare/rows.hpp"
#include "testbench/compare/tables.hpp"
#include "testbench/compare/wording.hpp"

namespace npusim {
namespace {

constexpr std::string_view planner_option = "--planner";

CompareOptions read_compare_options(Arguments arguments) {
  std::vector<std::string> planners;
  for (const std::string& list : arguments.list(planner_option)) {
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) planners.emplace_back(trim(name));
  }
  arguments.given.erase(std::string(planner_option));
  CompareOptions options{.run = read_run_options(arguments),
                         .matmul_operands = arguments.has("--matmul-operands"),
                         .step_us = arguments.positive_number("--step-us")};
  if (!planners.empty()) options.planners = planners;
  return options;
}

// Rows come in groups, and the first `shared_cells` of a group are written once.
std::string titled_table(std::string_view title, const HtmlTable& cells, std::size_t group = 1,
                         std::size_t shared_cells = 0) {
  if (cells.rows.empty()) return "";
  std::vector<Column> columns;
  for (const std::string& name : cells.titles) {
    const bool numbers = std::ranges::any_of(
        cells.rows, [&](const auto& row) { return row[columns.size()].number.has_value(); });
    columns.push_back({name, numbers ? Align::right : Align::left});
  }
  Table table(columns);
  for (std::size_t row = 0; row < cells.rows.size(); ++row) {
    std::vector<std::string> texts;
    for (const HtmlCell& cell : cells.rows[row]) {
      texts.push_back(row % group != 0 && texts.size() < shared_cells ? "" : cell.text);
    }
    table.add_row(std::move(texts));
  }
  return fmt::format("{}\n{}\n", printable(title), table.text());
}

std::string comparison_text(const Comparison& comparison, bool every_view) {
  constexpr std::size_t cells_of_the_view = 3;
  const std::string& first = comparison.options.planners.front();
  const std::size_t planners = comparison.totals.size();
  std::string text =
      printable(fmt::format("{} ({})", comparison.workload, conditions_text(comparison))) + "\n\n";
  if (every_view) {
    text += titled_table("Every view, one use", views_table(comparison, true), planners,
                         cells_of_the_view);
    text += titled_table("Matmul operands, left out of the totals", views_table(comparison, false),
                         planners, cells_of_the_view);
  }
  text += titled_table("Cases that failed", failures_table(comparison));
  text += titled_table(fmt::format("Where {} loses most", first), losses_table(comparison));
  text += titled_table("Totals, weighted by count", totals_table(comparison));
  text += titled_table("Gains over " + first, gains_table(comparison));
  for (const std::string_view line : table_legend) text += fmt::format("{}\n", line);
  text += "\n";
  for (const std::string& sentence : verdict_sentences(comparison))
    text += printable(sentence) + "\n";
  return text;
}

int compare(const Arguments& arguments) {
  const CompareOptions options = read_compare_options(arguments);
  const int stdout_users = arguments.has("--json") + (arguments.text("--csv") == "-") +
                           (arguments.text("--html") == "-");
  if (stdout_users > 1) fail("only one of --json, --csv and --html can use standard output");
  const Workload workload = read_workload(arguments);
  std::optional<OutputFile> csv;
  std::optional<OutputFile> html;
  if (arguments.has("--csv")) csv.emplace(arguments.text("--csv"));
  if (arguments.has("--html")) html.emplace(arguments.text("--html"));

  const Comparison comparison = compare_planners(workload, options, read_batch_options(arguments));
  if (arguments.has("--json")) print_output(comparison_json_lines(comparison));
  if (stdout_users == 0) print_output(comparison_text(comparison, !arguments.has("--summary")));
  if (csv) {
    csv->write(comparison_csv(comparison));
    csv->commit();
  }
  if (html) {
    html->write(html_report(comparison));
    html->commit();
    if (!html->in_place()) log_info(fmt::format("report: {}", html->path()));
  }
  return comparison.exit_code();
}

}  // namespace

Command compare_command() {
  const std::vector<Option> own{
      {.name = std::string(planner_option),
       .value = "A,B,...",
       .help = fmt::format("The planners; gains count from the first (default: {})",
                           fmt::join(CompareOptions{}.planners, ",")),
       .repeatable = true},
      {"--step-us", "N", "Also give times as a share of a model step of N microseconds"},
      {"--summary", "", "Leave out the table of every view"},
      {"--csv", "FILE", "Write the rows of --json as CSV; - is standard output"},
      {"--html", "FILE", "Write a report: one page that works offline"},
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
