// What changed between two result files, for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "testbench/report/table.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/diff/line_diff.hpp"
#include "testbench/studies/diff/result_diff.hpp"
#include "testbench/studies/saved/footnotes.hpp"
#include "testbench/studies/saved/saved_file.hpp"
#include "testbench/studies/step/report.hpp"

namespace npusim {
namespace {

constexpr std::size_t changed_lines_in_text = 12;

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
    return row.steps.empty() ? "no kernel" : row.steps_in_short();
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
    if (change.after) table.mark_failure(change.after->error);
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

Sentences total_sentences(const ResultDiff& diff) {
  if (diff.totalled_cases == 0) return {"No case is ok in both, so there is no total."};
  for (const CaseChange& change : diff.cases) {
    if (!change.both_ok()) continue;
    for (const auto& [side, row] : {std::pair{"old", &change.before}, {"new", &change.after}}) {
      if ((*row)->lacking_time.empty()) continue;
      return {fmt::format("There is no total, as the {} row of {} lacks {}.", side, change.name(),
                          (*row)->lacking_time)};
    }
  }
  Sentences sentences;
  say(sentences, "Total device time, weighted by count: {}.",
      change_text(diff.before_us, diff.after_us));
  say(sentences, "With the host's costs: {}.",
      change_text(diff.before_total_us, diff.after_total_us));
  if (const std::int64_t left_out = std::ssize(diff.cases) - diff.totalled_cases) {
    say(sentences, "The totals leave out {}: matmul operands, or not ok in both.",
        counted(left_out, "case"));
  }
  return sentences;
}

Footnotes footnotes_of(const std::vector<ResultRow>& rows) {
  Footnotes footnotes;
  for (const ResultRow& row : rows) footnotes.add(row);
  return footnotes;
}

}  // namespace

DiffReport diff_report(const std::vector<ResultRow>& before, const std::vector<ResultRow>& after,
                       double max_regression_percent) {
  const ResultDiff diff = diff_results(before, after, max_regression_percent);
  DiffReport report{.failed = std::ranges::any_of(diff.cases, fails_gate, &CaseChange::verdict)};
  const std::array sides{counted_side("old", before, false), counted_side("new", after, false)};
  const LineDiff lines(sides[0], sides[1]);
  for (const auto& row : lines.rows()) report.line_rows += json_line(row);
  const bool by_line = std::ranges::all_of(sides, &Side::has_provenance);

  const Footnotes footnotes = footnotes_of(after);
  const Sentences conditions{"old: " + footnotes_of(before).conditions(),
                             "new: " + footnotes.conditions()};
  Sentences caveats = footnotes.sentences();
  append(caveats, diff.notes);
  Sentences totals = by_line ? lines.sentences() : Sentences();
  append(totals, total_sentences(diff));
  report.text = sentence_lines(conditions) + "\n" + changes_table(diff).text() +
                (by_line ? lines.table(changed_lines_in_text).text() : "") +
                sentence_lines(caveats) + sentence_lines(totals) +
                fmt::format("{}: {}. A case may be {}% slower.\n", report.failed ? "FAIL" : "PASS",
                            tally(diff), max_regression_percent);

  HtmlPage page("Before and after", conditions[0] + "; " + conditions[1]);
  append(totals, caveats);
  page.verdict(totals);
  if (by_line) page.table(lines.table(lines.lines.size()));
  const auto is_one_step = [](const Side& side) {
    return side.rows.size() == 1 && side.has_steps();
  };
  if (std::ranges::all_of(sides, is_one_step)) add_step_charts(page, sides, 0);
  page.heading("Cases");
  page.paragraph(tally(diff));
  page.table(changes_table(diff));
  report.html = page.html();
  return report;
}

DiffReport diff_files(const std::string& old_path, const std::string& new_path,
                      double max_regression_percent) {
  const std::vector<ResultRow> before = read_saved_results(old_path);
  return diff_report(before, read_saved_results(new_path), max_regression_percent);
}

}  // namespace npusim
