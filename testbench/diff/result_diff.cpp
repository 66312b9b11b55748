#include "testbench/diff/result_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace npusim {
namespace {

// Keeps a change of exactly the limit from failing through rounding.
constexpr double percent_slack = 1e-9;

void judge_times(CaseChange& change, double limit_percent) {
  const SavedResult& before = *change.before;
  const SavedResult& after = *change.after;
  const bool by_time = before.chip != after.chip && before.device_us > 0 && after.device_us > 0;
  const double from = by_time ? before.device_us : static_cast<double>(before.cycles);
  const double to = by_time ? after.device_us : static_cast<double>(after.cycles);
  if (from > 0 || to == 0) change.percent = to == from ? 0 : (to - from) / from * 100;
  if (to > from) {
    const bool allowed = change.percent && *change.percent <= limit_percent + percent_slack;
    change.verdict = allowed ? Verdict::slower : Verdict::regression;
  } else if (to < from) {
    change.verdict = Verdict::faster;
  } else if (before.plan != after.plan) {
    change.verdict = Verdict::replanned;
  }
}

CaseChange judge(const SavedResult& before, const SavedResult& after, double limit_percent) {
  CaseChange change{before, after};
  if (change.both_ok()) {
    judge_times(change, limit_percent);
  } else if (after.ok()) {
    change.verdict = Verdict::mended;
  } else {
    change.verdict = before.ok() ? Verdict::broken : Verdict::still_failing;
  }
  return change;
}

std::vector<std::string> differences(const std::vector<CaseChange>& cases) {
  constexpr std::array fields{std::pair{"chips", &SavedResult::chip},
                              std::pair{"versions", &SavedResult::version},
                              std::pair{"planners", &SavedResult::planner}};
  std::vector<std::string> notes;
  for (const auto& [what, field] : fields) {
    std::set<std::string> pairs;
    for (const CaseChange& change : cases) {
      if (!change.before || !change.after) continue;
      const std::string& before = (*change.before).*field;
      const std::string& after = (*change.after).*field;
      if (before == after || before.empty() || after.empty()) continue;
      pairs.insert(fmt::format("{} before, {} now", before, after));
    }
    if (pairs.empty()) continue;
    notes.push_back(fmt::format("The {} differ: {}.", what, fmt::join(pairs, "; ")));
  }
  const auto resized = std::ranges::find_if(cases, [](const CaseChange& change) {
    return change.both_ok() && change.before->output_bytes != change.after->output_bytes;
  });
  if (resized != cases.end()) {
    notes.push_back(fmt::format("The workloads differ: the result of '{}' was {} B and is {} B.",
                                resized->name(), resized->before->output_bytes,
                                resized->after->output_bytes));
  }
  return notes;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 10> names{
      "same",   "faster",        "slower",     "new plan", "new case",
      "mended", "still failing", "regression", "missing",  "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

ResultDiff diff_results(const std::vector<SavedResult>& before,
                        const std::vector<SavedResult>& after, double max_regression_percent) {
  std::multimap<std::string_view, std::size_t> unmatched;
  for (std::size_t i = 0; i < after.size(); ++i) unmatched.emplace(after[i].name, i);
  std::vector<bool> matched(after.size());

  ResultDiff diff;
  for (const SavedResult& old : before) {
    const auto match = unmatched.lower_bound(old.name);
    if (match == unmatched.end() || match->first != old.name) {
      diff.cases.push_back({.before = old, .verdict = Verdict::missing});
      continue;
    }
    diff.cases.push_back(judge(old, after[match->second], max_regression_percent));
    matched[match->second] = true;
    unmatched.erase(match);
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (matched[i]) continue;
    // A new case that computes wrong bytes or faults must not slip through as merely new.
    const bool broken = after[i].status == "mismatch" || after[i].status == "fault";
    diff.cases.push_back({.after = after[i], .verdict = broken ? Verdict::broken : Verdict::added});
  }
  diff.notes = differences(diff.cases);
  return diff;
}

}  // namespace npusim
