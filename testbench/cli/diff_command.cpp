#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/text_file.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/table.hpp"
#include "testbench/diff/result_diff.hpp"
#include "testbench/run/result.hpp"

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

std::vector<SavedResult> read_saved_results(const std::string& path) {
  return parse_saved_results(read_text_file(path), path);
}

std::string cycles_cell(const std::optional<SavedResult>& result) {
  if (!result) return "-";
  return result->ok() ? std::to_string(result->cycles) : result->status;
}

std::string detail_cell(const CaseChange& change) {
  if (change.after && !change.after->ok()) return change.after->error;
  if (!change.both_ok() || change.before->plan == change.after->plan) return "";
  if (change.before->ops == change.after->ops) return change.after->ops + " with new parameters";
  return fmt::format("{} -> {}", change.before->ops, change.after->ops);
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

int run_diff(const Arguments& arguments) {
  const double limit = read_limit_percent(arguments);
  const std::vector<SavedResult> before = read_saved_results(arguments.text("OLD"));
  const ResultDiff diff = diff_results(before, read_saved_results(arguments.text("NEW")), limit);
  const bool failed = std::ranges::any_of(diff.cases, fails_gate, &CaseChange::verdict);

  std::string text = changes_table(diff);
  for (const std::string& note : diff.notes) text += printable(note) + "\n";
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
              "Exits with 1 if a case is slower than allowed, is missing, or no longer passes.\n\n"
              "Example:\n"
              "  npusim run views.jsonl --json > new.jsonl\n"
              "  npusim diff old.jsonl new.jsonl --max-regression 2%",
          .run = run_diff};
}

}  // namespace npusim
