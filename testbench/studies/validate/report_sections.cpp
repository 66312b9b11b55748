// The figures of a validation, as tables and sentences.
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {
namespace {

using ShownRows = std::vector<const ValidatedRow*>;
using Groups = std::map<std::pair<std::string, std::string>, ShownRows>;  // by family, then a label

Groups group_rows(const Validation& validation,
                  const std::function<std::string(const ValidatedRow&)>& label) {
  Groups groups;
  for (const ValidatedRow& row : validation.rows) {
    groups[{row.chip.family, label(row)}].push_back(&row);
  }
  return groups;
}

Groups families(const Validation& validation) {
  return group_rows(validation, [](const ValidatedRow&) { return ""; });
}

// Of the rows that have this prediction.
template <class Member>
Score score_of(const ShownRows& rows, Member ValidatedRow::* member) {
  std::vector<Trial> trials;
  for (const ValidatedRow* row : rows) {
    const std::optional<Prediction> predicted = row->*member;
    if (predicted) trials.push_back(row->trial(*predicted));
  }
  return score_trials(trials);
}

HtmlCell count_cell(std::int64_t count) {
  return {std::to_string(count), static_cast<double>(count)};
}
HtmlCell percent_cell(double percent) { return {fmt::format("{:.1f}%", percent), percent}; }
HtmlCell percent_cell(const Score& score, double percent) {
  return score.rows > 0 ? percent_cell(percent) : HtmlCell{"-"};
}

ReportSection each_row(const Validation& validation) {
  HtmlTable table{{"Case", "Chip", "Launches", "Measured us", "Cold us", "Warm us", "Error", "L2"}};
  for (const ValidatedRow& row : validation.rows) {
    const Trial trial = row.trial(row.simulated);
    const double error = trial.error(trial.nearer_us());
    table.rows.push_back(
        {{row.item.name},
         {row.chip.name},
         count_cell(row.item.count),
         figure_cell(row.measured_us),
         figure_cell(row.simulated.cold_us),
         figure_cell(row.simulated.warm_us),
         {fmt::format("{:+.1f}%", error), error},
         {fmt::format("{}{}", l2_state_name(trial.nearer()), trial.stated ? ", stated" : "")}});
  }
  return {"Cases", "The error is that of the L2 state that the row states, or else of the nearer.",
          table};
}

ReportSection errors_by(const std::string& what, const Groups& groups) {
  HtmlTable table{{"Chips", what, "Rows", "Nearer", "Nearer p90", "Cold", "Warm", "Formula"}};
  const bool was_fitted = std::ranges::any_of(groups, [](const auto& group) {
    return score_of(group.second, &ValidatedRow::held_out).rows > 0;
  });
  if (was_fitted) table.titles.emplace_back("Held out");
  for (const auto& [key, rows] : groups) {
    if (key.second.empty()) continue;
    const Score score = score_of(rows, &ValidatedRow::simulated);
    const Score formula = score_of(rows, &ValidatedRow::formula);
    table.rows.push_back({{key.first},
                          {key.second},
                          count_cell(score.rows),
                          percent_cell(score.nearer.median),
                          percent_cell(score.nearer.p90),
                          percent_cell(score.cold.median),
                          percent_cell(score.warm.median),
                          percent_cell(formula, formula.nearer.median)});
    if (!was_fitted) continue;
    const Score held_out = score_of(rows, &ValidatedRow::held_out);
    table.rows.back().push_back(percent_cell(held_out, held_out.nearer.median));
  }
  return {"Errors by " + to_lower(what),
          "Medians, but for p90. The columns after Warm take the nearer L2 state.", table};
}

ReportSection overall(const Validation& validation) {
  HtmlTable table{
      {"Chips", "Model", "Rows", "One state", "One state p90", "L2", "Nearer", "Nearer p90"}};
  for (const auto& [key, rows] : families(validation)) {
    for (const auto& [model, score] :
         {std::pair{"simulator", score_of(rows, &ValidatedRow::simulated)},
          {"simulator, cross-validated", score_of(rows, &ValidatedRow::held_out)},
          {"formula", score_of(rows, &ValidatedRow::formula)},
          {"formula, cross-validated", score_of(rows, &ValidatedRow::formula_held_out)}}) {
      if (score.rows == 0) continue;
      table.rows.push_back({{key.first},
                            {model},
                            count_cell(score.rows),
                            percent_cell(score.one_state().median),
                            percent_cell(score.one_state().p90),
                            {score.warm_is_better() ? "warm" : "cold"},
                            percent_cell(score.nearer.median),
                            percent_cell(score.nearer.p90)});
    }
  }
  return {"Errors overall",
          "Medians, but for p90. The formula is a kernel's launch cost + bytes / bandwidth, fitted "
          "to these "
          "rows if there are enough.",
          table};
}

// The medians of one counter, as "simulated / measured", over the rows that recorded it.
HtmlCell counter_cell(const ShownRows& rows, std::string_view key) {
  std::vector<double> simulated;
  std::vector<double> measured;
  for (const ValidatedRow* row : rows) {
    const auto found = row->item.measured.values.find(std::string(key));
    if (found == row->item.measured.values.end()) continue;
    simulated.push_back(row->counters.at(found->first));
    measured.push_back(found->second);
  }
  if (measured.empty()) return {"-"};
  const double ours = percentile(simulated, 50);
  const double theirs = percentile(measured, 50);
  const auto show = [&](double value) {
    return key == "blocks" ? fmt::format("{:.0f}", value) : fmt::format("{:.2f}", value);
  };
  return {show(ours) + " / " + show(theirs), ours - theirs};
}

ReportSection pipe_times(const Groups& kernels) {
  HtmlTable table{
      {"Chips", "Kernel", "Blocks", "Core us", "Scalar us", "Vector us", "MTE2 us", "MTE3 us"}};
  for (const auto& [key, rows] : kernels) {
    std::vector<HtmlCell> cells = {{key.first}, {key.second}};
    for (const std::string_view counter : counter_keys)
      cells.push_back(counter_cell(rows, counter));
    if (std::ranges::any_of(cells, [](const HtmlCell& cell) { return cell.number.has_value(); })) {
      table.rows.push_back(std::move(cells));
    }
  }
  return {"Pipe times, simulated / measured",
          "Busy time of an average core, as the median over the rows that recorded it.", table};
}

ReportSection guessed(const Validation& validation) {
  HtmlTable table{{"Case", "Where", "Assumed"}};
  for (const ValidatedRow& row : validation.rows) {
    if (row.item.measured.assumed.empty()) continue;
    table.rows.push_back({{row.item.name}, {row.item.origin}, {row.item.measured.assumed}});
  }
  return {"Guessed rows", "", table};
}

ReportSection skipped(const Validation& validation) {
  constexpr std::size_t most_names = 4;
  std::map<std::string, std::vector<const SkippedRow*>> by_reason;
  for (const SkippedRow& row : validation.skipped) by_reason[row.reason].push_back(&row);
  HtmlTable table{{"Rows", "First", "Reason", "Names"}};
  for (const auto& [reason, rows] : by_reason) {
    std::vector<std::string> seen;
    std::string names;
    for (const SkippedRow* row : rows) {
      if (seen.size() > most_names || std::ranges::count(seen, row->name) > 0) continue;
      names += (seen.empty() ? "" : ", ") + (seen.size() < most_names ? row->name : "...");
      seen.push_back(row->name);
    }
    table.rows.push_back({count_cell(std::ssize(rows)), {rows.front()->origin}, {reason}, {names}});
  }
  return {"Skipped rows", "", table};
}

ReportSection fitted(const std::vector<FittedConstant>& constants) {
  HtmlTable table{{"Constant", "Unit", "Before", "After", "Over the folds"}};
  for (const FittedConstant& constant : constants) {
    table.rows.push_back(
        {{constant.key},
         {std::string(find_parameter(constant.key).unit)},
         {fmt::format("{}", constant.before), constant.before},
         {fmt::format("{}", constant.after), constant.after},
         {constant.has_effect ? fmt::format("{} to {}", constant.least, constant.most)
                              : "no row depends on it"}});
  }
  return {"Fitted constants", "", table};
}

std::string error_sentence(const std::string& family, const ShownRows& rows) {
  const Score held_out = score_of(rows, &ValidatedRow::held_out);
  const Score score = held_out.rows > 0 ? held_out : score_of(rows, &ValidatedRow::simulated);
  const std::string start = fmt::format("{}: the {}median error over {} is {:.1f}%", family,
                                        held_out.rows > 0 ? "cross-validated " : "",
                                        counted(score.rows, "row"), score.one_state().median);
  const std::int64_t stated =
      std::ranges::count_if(rows, [](const ValidatedRow* row) { return row->item.l2.has_value(); });
  if (stated == std::ssize(rows)) return start + " with the L2 state that each states.";
  return fmt::format(
      "{} with a {} L2 for all, and {:.1f}% with the nearer state for each{}.", start,
      score.warm_is_better() ? "warm" : "cold", score.nearer.median,
      stated == 0 ? "" : fmt::format("; a stated L2 state is kept ({})", counted(stated, "row")));
}

std::string conditions_sentence(const Validation& validation) {
  std::set<std::string> chips;
  std::set<std::string> planners;
  std::set<std::string> states;
  for (const ValidatedRow& row : validation.rows) {
    chips.insert(fmt::format("{} at {} MHz", chip_label(row.chip), row.chip.clock_mhz));
    planners.insert(row.conditions.planner);
    states.insert(row.item.l2 ? fmt::format("{} as stated", l2_state_name(*row.item.l2))
                              : "tried both cold and warm");
  }
  return fmt::format("Simulated on {}; planner {}; L2 {}.", fmt::join(chips, ", "),
                     fmt::join(planners, ", "), fmt::join(states, ", or "));
}

void add_caveats(const Validation& validation, std::vector<std::string>& sentences) {
  std::map<std::string, std::int64_t> rows_by_note;
  std::map<Evidence, std::set<std::string>> kernels_by_evidence;
  for (const ValidatedRow& row : validation.rows) {
    for (const std::string& note : row.notes) ++rows_by_note[note];
    if (!row.item.measured.assumed.empty())
      ++rows_by_note["parameters are guessed; see Guessed rows"];
    for (const auto& [kernel, evidence] : row.evidence_by_kernel) {
      kernels_by_evidence[evidence].insert(kernel);
    }
  }
  if (!validation.skipped.empty()) {
    const std::int64_t faulty = std::ranges::count_if(validation.skipped, &SkippedRow::failed);
    sentences.push_back(fmt::format("The figures leave out {}{}; see Skipped rows.",
                                    counted(std::ssize(validation.skipped), "row"),
                                    faulty > 0 ? fmt::format(" ({} faulty)", faulty) : ""));
  }
  for (const auto& [note, rows] : rows_by_note) {
    sentences.push_back(fmt::format("For {}: {}.", counted(rows, "row"), note));
  }
  for (const auto& [evidence, words] :
       {std::pair{Evidence::unmeasured, "Never measured for the presets"},
        {Evidence::extrapolated,
         "Extrapolated from the presets' measurements, for some rows or all"}}) {
    if (!kernels_by_evidence.contains(evidence)) continue;
    sentences.push_back(
        fmt::format("{}: {}.", words, fmt::join(kernels_by_evidence[evidence], ", ")));
  }
}

}  // namespace

std::vector<ReportSection> report_sections(const Validation& validation,
                                           const std::vector<FittedConstant>& constants) {
  const Groups kernels = group_rows(validation, [](const ValidatedRow& row) { return row.kernel; });
  const Groups sources =
      group_rows(validation, [](const ValidatedRow& row) { return row.item.measured.source; });
  std::vector<ReportSection> sections = {
      each_row(validation), guessed(validation),          skipped(validation),
      pipe_times(kernels),  errors_by("Source", sources), errors_by("Kernel", kernels),
      fitted(constants),    overall(validation)};
  std::erase_if(sections, [](const ReportSection& section) { return section.table.rows.empty(); });
  return sections;
}

std::vector<std::string> report_verdict(const Validation& validation) {
  std::multimap<std::size_t, std::string, std::greater<>> by_rows;
  for (const auto& [key, rows] : families(validation)) {
    by_rows.emplace(rows.size(), error_sentence(key.first, rows));
  }
  std::vector<std::string> sentences;
  for (auto& [rows, sentence] : by_rows) sentences.push_back(std::move(sentence));
  if (!validation.rows.empty()) sentences.push_back(conditions_sentence(validation));
  if (validation.profiled) sentences.push_back(validation.profiled->finding);
  add_caveats(validation, sentences);
  return sentences;
}

}  // namespace npusim
