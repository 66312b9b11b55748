#include "testbench/studies/diff/result_diff.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/studies/saved/saved_file.hpp"

namespace npusim {
namespace {

// Keeps a change of exactly the limit from failing through rounding.
constexpr double percent_slack = 1e-9;

void judge_times(CaseChange& change, double limit_percent) {
  const ResultRow& before = *change.before;
  const ResultRow& after = *change.after;
  const bool by_time = before.conditions.chip != after.conditions.chip && before.device_us > 0 &&
                       after.device_us > 0;
  const double from = by_time ? before.device_us : static_cast<double>(before.cycles);
  const double to = by_time ? after.device_us : static_cast<double>(after.cycles);
  if (from > 0 || to == 0) change.percent = to == from ? 0 : (to - from) / from * 100;
  if (to > from) {
    const bool allowed = change.percent && *change.percent <= limit_percent + percent_slack;
    change.verdict = allowed ? Verdict::slower : Verdict::regression;
  } else if (to < from) {
    change.verdict = Verdict::faster;
  } else if (before.whole_plan != after.whole_plan) {
    change.verdict = Verdict::replanned;
  }
}

CaseChange judge(const ResultRow& before, const ResultRow& after, double limit_percent) {
  CaseChange change{before, after};
  if (change.both_ok()) {
    judge_times(change, limit_percent);
  } else if (after.ok()) {
    const bool unchecked = before.status == Status::mismatch && !after.verified;
    change.verdict = unchecked ? Verdict::unchecked : Verdict::mended;
  } else {
    change.verdict = before.status == after.status ? Verdict::still_failing : Verdict::broken;
  }
  return change;
}

std::string checks_of(const ResultRow& row) {
  return !row.ok() ? "" : row.verified ? "bytes checked" : "timing only";
}

// What tells cases of one name apart, the surest first. Empty where a row does not say.
using Traits = std::array<std::string, 6>;
Traits traits_of(const ResultRow& row) {
  std::string conditions = row.conditions.chip;
  for_each_case_condition(
      [&](const Condition& it) { conditions += ' ' + row.conditions.text(it); });
  const std::string size = row.output_bytes == 0 ? "" : std::to_string(row.output_bytes);
  const std::string plan = row.steps.empty() ? "" : size + ' ' + row.whole_plan;
  const auto on = [&](const std::string& work) { return work.empty() ? "" : work + conditions; };
  return {on(row.content), row.content, on(plan), plan, size, "in order"};
}

// For each old row its new one, or null.
std::vector<const ResultRow*> pair_rows(const std::vector<ResultRow>& before,
                                        const std::vector<ResultRow>& after,
                                        std::vector<bool>& taken) {
  std::vector<const ResultRow*> partners(before.size());
  for (std::size_t trait = 0; trait < Traits().size(); ++trait) {
    std::multimap<std::pair<std::string_view, std::string>, std::size_t> unpaired;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (!taken[i]) unpaired.insert({{after[i].name, traits_of(after[i])[trait]}, i});
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (partners[i] != nullptr) continue;
      const std::pair<std::string_view, std::string> key{before[i].name,
                                                         traits_of(before[i])[trait]};
      const auto match = unpaired.lower_bound(key);
      if (key.second.empty() || match == unpaired.end() || match->first != key) continue;
      partners[i] = &after[match->second];
      taken[match->second] = true;
      unpaired.erase(match);
    }
  }
  return partners;
}

bool work_differs(const CaseChange& change) {
  if (!change.both_ok()) return false;
  const auto& [before, after] = std::pair(&*change.before, &*change.after);
  const bool hashed = !before->content.empty() && !after->content.empty();
  return before->output_bytes != after->output_bytes || before->count != after->count ||
         (hashed && before->content != after->content);
}

std::vector<std::string> differences(const std::vector<CaseChange>& cases) {
  std::vector<std::string> notes;
  const auto compare = [&](std::string_view what, const auto& trait) {
    std::set<std::string> pairs;
    for (const CaseChange& change : cases) {
      if (!change.before || !change.after) continue;
      const std::string before = trait(*change.before);
      const std::string after = trait(*change.after);
      if (before == after || before.empty() || after.empty()) continue;
      pairs.insert(fmt::format("{} before, {} now", before, after));
    }
    if (pairs.empty()) return;
    notes.push_back(fmt::format("The {} differ: {}.", what, fmt::join(pairs, "; ")));
  };
  compare("chips", [](const ResultRow& row) { return row.conditions.chip; });
  compare("versions", [](const ResultRow& row) { return row.conditions.version; });
  for_each_condition([&](const Condition& condition) {
    compare(condition.plural, [&](const ResultRow& row) { return row.conditions.text(condition); });
  });
  compare("checks", checks_of);
  if (const auto first = std::ranges::find_if(cases, work_differs); first != cases.end()) {
    notes.push_back(
        fmt::format("The workloads differ in {}, such as '{}': other work or another count.",
                    counted(std::ranges::count_if(cases, work_differs), "case"), first->name()));
  }
  return notes;
}

void add_up_totals(ResultDiff& diff) {
  const auto is_copy = [](const CaseChange& change) {
    return change.both_ok() && !change.after->matmul_operand;
  };
  const bool only_operands = std::ranges::none_of(diff.cases, is_copy);
  for (const CaseChange& change : diff.cases) {
    if (!(only_operands ? change.both_ok() : is_copy(change))) continue;
    ++diff.totalled_cases;
    diff.before_us += static_cast<double>(change.before->count) * change.before->device_us;
    diff.after_us += static_cast<double>(change.after->count) * change.after->device_us;
    diff.before_total_us += static_cast<double>(change.before->count) * change.before->total_us;
    diff.after_total_us += static_cast<double>(change.after->count) * change.after->total_us;
  }
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 11> names{
      "same",      "faster",        "slower",     "new plan", "new case", "mended",
      "unchecked", "still failing", "regression", "missing",  "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::vector<ResultRow> parse_saved_results(std::string_view text, const std::string& source) {
  std::vector<ResultRow> rows;
  try {
    const SavedLayout layout = read_saved_file(text, source, [&](const SavedRecord& row) {
      // A sweep's draws repeat its nominal rows, and are no further cases.
      Fields fields(row.fields);
      if (draw_field(fields, "draw") == 0) rows.push_back(read_result_row(row.fields));
    });
    if (layout.torn_line > 0) fail("{}, line {}: {}", source, layout.torn_line, layout.torn_cause);
    if (rows.empty()) fail("{} holds no results", source);
  } catch (const Error& error) {
    fail("{} (diff reads what `npusim run --json` prints)", error.what());
  }
  return rows;
}

ResultDiff diff_results(const std::vector<ResultRow>& before, const std::vector<ResultRow>& after,
                        double max_regression_percent) {
  std::vector<bool> taken(after.size());
  const std::vector<const ResultRow*> partners = pair_rows(before, after, taken);
  ResultDiff diff;
  for (std::size_t i = 0; i < before.size(); ++i) {
    diff.cases.push_back(partners[i] != nullptr
                             ? judge(before[i], *partners[i], max_regression_percent)
                             : CaseChange{.before = before[i], .verdict = Verdict::missing});
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (taken[i]) continue;
    diff.cases.push_back(
        {.after = after[i], .verdict = after[i].ok() ? Verdict::added : Verdict::broken});
  }
  diff.notes = differences(diff.cases);
  add_up_totals(diff);
  return diff;
}

}  // namespace npusim
