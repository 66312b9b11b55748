// What changed between two result files, for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/report/table.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/saved/saved_file.hpp"

namespace npusim {
namespace {

std::vector<ResultRow> read_saved_results(const std::string& path) {
  return parse_saved_results(read_text_file(path, max_saved_file_bytes), path);
}

Cell cycles_cell(const std::optional<ResultRow>& result) {
  if (result && result->ok()) return count_cell(result->cycles);
  return {std::string(result ? name_of(result->status) : "-"), 0};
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

Table changes_table(const ResultDiff& diff) {
  Table table;
  for (const CaseChange& change : diff.cases) {
    if (change.verdict == Verdict::same) continue;
    table.next_row();
    table.add("case", {change.name()});
    table.add("old cycles", cycles_cell(change.before));
    table.add("new cycles", cycles_cell(change.after));
    table.add("change",
              {change.percent ? fmt::format("{:+.2f}%", *change.percent) : "", change.percent});
    table.add("verdict", {std::string(verdict_name(change.verdict))});
    table.add("plan or error", {detail_cell(change)});
  }
  return table;
}

std::string tally(const ResultDiff& diff) {
  std::map<Verdict, std::int64_t> counts;
  for (const CaseChange& change : diff.cases) ++counts[change.verdict];
  std::string text;
  for (const auto& [verdict, count] : counts) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", verdict_name(verdict), count);
  }
  return text;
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

}  // namespace

DiffReport diff_files(const std::string& old_path, const std::string& new_path,
                      double max_regression_percent) {
  const std::vector<ResultRow> before = read_saved_results(old_path);
  const std::vector<ResultRow> after = read_saved_results(new_path);
  const ResultDiff diff = diff_results(before, after, max_regression_percent);
  const bool failed = std::ranges::any_of(diff.cases, fails_gate, &CaseChange::verdict);

  const Footnotes footnotes = footnotes_of(after);
  std::string text = sentence_lines(
      {"old: " + footnotes_of(before).conditions(), "new: " + footnotes.conditions(), ""});
  text += changes_table(diff).text() + sentence_lines(footnotes.sentences());
  text += sentence_lines(diff.notes) + total_lines(diff);
  text += fmt::format("{}: {}. A case may be {}% slower.\n", failed ? "FAIL" : "PASS", tally(diff),
                      max_regression_percent);
  return {text, failed};
}

}  // namespace npusim
