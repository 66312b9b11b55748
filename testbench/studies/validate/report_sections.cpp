// The figures of a validation, as tables and sentences.
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/studies/validate/report.hpp"

namespace npusim {
namespace {

using ShownRows = std::vector<const ValidatedRow*>;
using Groups = std::map<std::pair<std::string, std::string>, ShownRows>;  // by family, then a label

Groups group_rows(const Validation& validation,
                  const std::function<std::string(const ValidatedRow&)>& label) {
  Groups groups;
  for (const ValidatedRow& row : validation.rows) {
    groups[{row.group(), label(row)}].push_back(&row);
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

Cell error_cell(const Score& score, double percent) {
  return score.rows > 0 ? fixed_cell(percent, 1, "%") : Cell{"-"};
}

Table each_row(const Validation& validation) {
  Table table("Cases",
              "The error is that of the L2 state that the row states, or else of the nearer.");
  for (const ValidatedRow& row : validation.rows) {
    const Trial trial = row.trial(row.simulated);
    const double error = trial.error(trial.nearer_us());
    table.next_row();
    table.add("Case", {row.item.name});
    table.add("Chip", {row.chip.name});
    table.add("Launches", count_cell(row.item.count));
    table.add("Measured us", figure_cell(row.measured_us));
    table.add("Cold us", figure_cell(row.simulated.cold_us));
    table.add("Warm us", figure_cell(row.simulated.warm_us));
    table.add("Error", {fmt::format("{:+.1f}%", error), error});
    table.add("L2", {fmt::format("{}{}", name_of(trial.nearer()), trial.stated ? ", stated" : "")});
  }
  return table;
}

Table errors_by(const std::string& what, const Groups& groups) {
  Table table("Errors by " + to_lower(what),
              "Medians, but for p90. The columns after Warm take the nearer L2 state.");
  const bool was_fitted = std::ranges::any_of(groups, [](const auto& group) {
    return score_of(group.second, &ValidatedRow::held_out).rows > 0;
  });
  for (const auto& [key, rows] : groups) {
    if (key.second.empty()) continue;
    const Score score = score_of(rows, &ValidatedRow::simulated);
    const Score formula = score_of(rows, &ValidatedRow::formula);
    const Score held_out = score_of(rows, &ValidatedRow::held_out);
    table.next_row();
    table.add("Chips", {key.first});
    table.add(what, {key.second});
    table.add("Rows", count_cell(score.rows));
    table.add("Nearer", error_cell(score, score.nearer.median));
    table.add("Nearer p90", error_cell(score, score.nearer.p90));
    table.add("Cold", error_cell(score, score.cold.median));
    table.add("Warm", error_cell(score, score.warm.median));
    table.add("Formula", error_cell(formula, formula.nearer.median));
    if (was_fitted) table.add("Held out", error_cell(held_out, held_out.nearer.median));
  }
  return table;
}

Table overall(const Validation& validation) {
  Table table("Errors overall",
              "Medians, but for p90. The formula is a kernel's launch cost + bytes / bandwidth, "
              "fitted to these rows if there are enough.");
  for (const auto& [key, rows] : families(validation)) {
    for (const auto& [model, score] :
         {std::pair{"simulator", score_of(rows, &ValidatedRow::simulated)},
          {"simulator, cross-validated", score_of(rows, &ValidatedRow::held_out)},
          {"formula", score_of(rows, &ValidatedRow::formula)},
          {"formula, cross-validated", score_of(rows, &ValidatedRow::formula_held_out)}}) {
      if (score.rows == 0) continue;
      table.next_row();
      table.add("Chips", {key.first});
      table.add("Model", {model});
      table.add("Rows", count_cell(score.rows));
      table.add("One state", error_cell(score, score.one_state().median));
      table.add("One state p90", error_cell(score, score.one_state().p90));
      table.add("L2", {score.warm_is_better() ? "warm" : "cold"});
      table.add("Nearer", error_cell(score, score.nearer.median));
      table.add("Nearer p90", error_cell(score, score.nearer.p90));
    }
  }
  return table;
}

PartsScore parts_score_of(const ShownRows& rows, Parts ValidatedRow::* member) {
  std::vector<PartsTrial> trials;
  for (const ValidatedRow* row : rows) {
    if (!(row->*member).empty()) trials.push_back({row->item.measured.values, row->*member});
  }
  return score_parts(trials);
}

Table parts_overall(const Validation& validation) {
  constexpr std::array titles{"Scalar", "Vector", "MTE2", "MTE3"};
  static_assert(titles.size() == pipe_keys.size());
  const auto percent_cell = [](std::optional<double> percent) {
    return percent ? fixed_cell(*percent, 0, "%") : Cell{"-"};
  };
  Table table("Errors of the parts",
              "How often the blocks and the busiest pipe are the measured ones, and the median "
              "error of each pipe's time, with the nearer L2 state.");
  for (const auto& [key, rows] : families(validation)) {
    for (const auto& [model, member] :
         {std::pair{"simulator", &ValidatedRow::counters},
          {"simulator, cross-validated", &ValidatedRow::held_out_parts},
          {"formula", &ValidatedRow::formula_parts},
          {"formula, cross-validated", &ValidatedRow::formula_held_out_parts}}) {
      const PartsScore score = parts_score_of(rows, member);
      if (score.rows == 0) continue;
      table.next_row();
      table.add("Chips", {key.first});
      table.add("Model", {model});
      table.add("Rows", count_cell(score.rows));
      table.add("Same blocks", percent_cell(score.same_blocks));
      table.add("Same busiest", percent_cell(score.same_busiest_pipe));
      for (std::size_t i = 0; i < titles.size(); ++i) {
        table.add(titles[i], percent_cell(score.median_errors[i]));
      }
    }
  }
  return table;
}

// The medians of one counter, as "simulated / measured", over the rows that recorded it.
Cell counter_cell(const ShownRows& rows, std::string_view key) {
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
  return {fmt::format("{0:.{2}f} / {1:.{2}f}", ours, theirs, key == "blocks" ? 0 : 2),
          ours - theirs};
}

Table pipe_times(const Groups& kernels) {
  constexpr std::array titles{"Blocks", "Core us", "Scalar us", "Vector us", "MTE2 us", "MTE3 us"};
  static_assert(titles.size() == counter_keys.size());
  Table table("Pipe times, simulated / measured",
              "Busy time of an average core, as the median over the rows that recorded it.");
  for (const auto& [key, rows] : kernels) {
    std::array<Cell, titles.size()> cells;
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = counter_cell(rows, counter_keys[i]);
    if (std::ranges::all_of(cells, [](const Cell& cell) { return !cell.number; })) continue;
    table.next_row();
    table.add("Chips", {key.first});
    table.add("Kernel", {key.second});
    for (std::size_t i = 0; i < cells.size(); ++i) table.add(titles[i], cells[i]);
  }
  return table;
}

Table guessed(const Validation& validation) {
  std::map<std::string, ShownRows> by_guess;
  for (const ValidatedRow& row : validation.rows) {
    if (!row.item.measured.assumed.empty()) by_guess[row.item.measured.assumed].push_back(&row);
  }
  Table table("Guessed rows");
  for (const auto& [guess, rows] : by_guess) {
    table.next_row();
    table.add("Rows", count_cell(rows.size()));
    table.add("First", {rows.front()->item.name});
    table.add("Where", {rows.front()->item.origin});
    table.add("Assumed", {guess});
  }
  return table;
}

Table fitted(const std::vector<FittedConstant>& constants) {
  Table table("Fitted constants");
  for (const FittedConstant& constant : constants) {
    table.next_row();
    table.add("Constant", {constant.key});
    table.add("Unit", {std::string(find_parameter(constant.key).unit)});
    table.add("Before", {fmt::format("{}", constant.before), constant.before});
    table.add("After", {fmt::format("{}", constant.after), constant.after});
    const std::string range = fmt::format("{} to {}", constant.least, constant.most);
    table.add("Over the folds", {constant.has_effect ? range : "no row depends on it"});
  }
  return table;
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
  std::set<std::string_view> codes;
  std::set<std::string_view> modes;
  for (const ValidatedRow& row : validation.rows) {
    chips.insert(fmt::format("{} at {} MHz", chip_label(row.chip), row.chip.clock_mhz));
    planners.insert(row.conditions.planner);
    codes.insert(name_of(row.conditions.code));
    modes.insert(name_of(row.conditions.mode));
    states.insert(row.item.l2 ? fmt::format("{} as stated", name_of(*row.item.l2))
                              : "tried both cold and warm");
  }
  return fmt::format("Simulated on {}; planner {}; L2 {}; {} code; {} mode.",
                     fmt::join(chips, ", "), fmt::join(planners, ", "), fmt::join(states, ", or "),
                     fmt::join(codes, " or "), fmt::join(modes, " or "));
}

void add_caveats(const Validation& validation, Sentences& sentences) {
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
  if (!validation.skipped.empty()) sentences.push_back(skipped_sentence(validation.skipped));
  for (const auto& [note, rows] : rows_by_note) {
    say(sentences, "For {}: {}.", counted(rows, "row"), note);
  }
  for (const auto& [evidence, words] :
       {std::pair{Evidence::unmeasured, "Never measured for the presets"},
        {Evidence::extrapolated,
         "Extrapolated from the presets' measurements, for some rows or all"}}) {
    if (!kernels_by_evidence.contains(evidence)) continue;
    say(sentences, "{}: {}.", words, fmt::join(kernels_by_evidence[evidence], ", "));
  }
}

}  // namespace

std::vector<Table> report_tables(const Validation& validation,
                                 const std::vector<FittedConstant>& constants) {
  const Groups kernels = group_rows(validation, [](const ValidatedRow& row) { return row.kernel; });
  const Groups sources =
      group_rows(validation, [](const ValidatedRow& row) { return row.item.measured.source; });
  return {each_row(validation), guessed(validation),          skipped_table(validation.skipped),
          pipe_times(kernels),  errors_by("Source", sources), errors_by("Kernel", kernels),
          fitted(constants),    parts_overall(validation),    overall(validation)};
}

std::vector<std::string> report_verdict(const Validation& validation) {
  std::multimap<std::size_t, std::string, std::greater<>> by_rows;
  for (const auto& [key, rows] : families(validation)) {
    by_rows.emplace(rows.size(), error_sentence(key.first, rows));
  }
  Sentences sentences;
  for (auto& [rows, sentence] : by_rows) sentences.push_back(std::move(sentence));
  if (!validation.rows.empty()) sentences.push_back(conditions_sentence(validation));
  if (validation.profiled) sentences.push_back(validation.profiled->finding);
  add_caveats(validation, sentences);
  return sentences;
}

}  // namespace npusim
