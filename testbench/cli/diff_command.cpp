#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/saved/saved_file.hpp"

namespace npusim {
namespace {

double read_limit_percent(const Arguments& arguments) {
  const std::string typed = arguments.text("--max-regression", "0%");
  const std::optional<double> percent = parse_quantity(typed, "%");
  if (!percent) {
    fail("--max-regression takes a percentage that is not negative, such as 2%, not '{}'", typed);
  }
  return *percent;
}

std::vector<ResultRow> read_saved_results(const std::string& path) {
  return parse_saved_results(read_text_file(path, max_saved_file_bytes), path);
}

std::string cycles_cell(const std::optional<ResultRow>& result) {
  if (!result) return "-";
  return result->ok() ? std::to_string(result->cycles) : std::string(name_of(result->status));
}

std::string detail_cell(const CaseChange& change) {
  if (change.after && !change.after->ok()) return change.after->error;
  if (!change.both_ok() || change.before->whole_plan == change.after->whole_plan) return "";
  const auto steps = [](const ResultRow& row) {
    return row.steps.empty() ? "no kernel" : row.steps;
  };
  if (change.before->steps == change.after->steps)
    return steps(*change.after) + " with new parameters";
  return fmt::format("{} -> {}", steps(*change.before), steps(*change.after));
}

std::string changes_table(const ResultDiff& diff) {
  Table table({{"case"},
               {"old cycles", Align::right},
               {"new cycles", Align::right},
               {"change", Align::right},
               {"verdict"},
               {"plan or error"}});
  for (const CaseChange& change : diff.cases) {
    if (change.verdict == Verdict::same) continue;
    table.add_row({change.name(), cycles_cell(change.before), cycles_cell(change.after),
                   change.percent ? fmt::format("{:+.2f}%", *change.percent) : "",
                   std::string(verdict_name(change.verdict)), detail_cell(change)});
  }
  return table.empty() ? "" : table.text() + "\n";
}

std::string tally(const ResultDiff& diff) {
  std::map<Verdict, std::int64_t> counts;
  for (const CaseChange& change : diff.cases) ++counts[change.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(fmt::format("{} {}", verdict_name(verdict), count));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string change_text(double before_us, double after_us) {
  const std::string text = fmt::format("{:.2f} us before, {:.2f} us now", before_us, after_us);
  return before_us > 0 ? fmt::format("{} ({:+.2f}%)", text, 100 * (after_us / before_us - 1))
                       : text;
}

std::string total_lines(const ResultDiff& diff) {
  if (diff.totalled_cases == 0) return "No case is ok in both, so there is no total.\n";
  std::string text =
      fmt::format("Total device time, weighted by count: {}.\nWith the host's costs: {}.\n",
                  change_text(diff.before_us, diff.after_us),
                  change_text(diff.before_total_us, diff.after_total_us));
  if (const std::int64_t left_out = std::ssize(diff.cases) - diff.totalled_cases) {
    text += fmt::format("The totals leave out {}: matmul operands, or not ok in both.\n",
                        counted(left_out, "case"));
  }
  return text;
}

Footnotes footnotes_of(const std::vector<ResultRow>& rows) {
  Footnotes footnotes;
  for (const ResultRow& row : rows) footnotes.add(row);
  return footnotes;
}

int run_diff(const Arguments& arguments) {
  const double limit = read_limit_percent(arguments);
  const std::vector<ResultRow> before = read_saved_results(arguments.text("OLD"));
  const std::vector<ResultRow> after = read_saved_results(arguments.text("NEW"));
  const ResultDiff diff = diff_results(before, after, limit);
  const bool failed = std::ranges::any_of(diff.cases, fails_gate, &CaseChange::verdict);

  const Footnotes footnotes = footnotes_of(after);
  std::string text = sentence_lines(
      {"old: " + footnotes_of(before).conditions(), "new: " + footnotes.conditions(), ""});
  text += changes_table(diff) + sentence_lines(footnotes.sentences()) + sentence_lines(diff.notes);
  text += total_lines(diff);
  text += fmt::format("{}: {}. A case may be {}% slower.\n", failed ? "FAIL" : "PASS", tally(diff),
                      limit);
  print_output(text);
  return failed ? ExitStatus::failure : ExitStatus::success;
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "Show the changes between two result files; a gate for CI",
          .options = {{.name = "OLD", .help = "What `run --json` printed before", .required = true},
                      {.name = "NEW", .help = "What it prints now", .required = true},
                      {"--max-regression", "PERCENT",
                       "How much slower any one case may become (default 0%)"}},
          .footer =
              "Exits with 1 if a case is slower than allowed, is missing, or newly fails.\n\n"
              "Example:\n"
              "  npusim run views.jsonl --json > new.jsonl\n"
              "  npusim diff old.jsonl new.jsonl --max-regression 2%",
          .run = run_diff};
}

}  // namespace npusim
