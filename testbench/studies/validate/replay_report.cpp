#include "testbench/studies/validate/replay_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "npu_model/chip/parameters.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"
#include "testbench/run/result_json.hpp"
#include "testbench/studies/saved/footnotes.hpp"

namespace npusim {
namespace {

struct ReplayedTime {
  std::int64_t launches = 0;
  double measured_us = 0;
  double simulated_us = 0;
  double alone_us = 0;

  void add(const ReplayedLaunch& launch) {
    ++launches;
    measured_us += launch.measured_us;
    simulated_us += launch.simulated_us;
    alone_us += launch.alone_us;
  }
  double error_percent() const { return (simulated_us / measured_us - 1) * 100; }
};

struct OperatorTime {
  const ReplayedLaunch* first = nullptr;
  ReplayedTime time;
};

struct ReplayTotals {
  explicit ReplayTotals(const Replay& replay) {
    std::map<std::pair<std::string_view, bool>, OperatorTime> by_name;
    for (const ReplayedLaunch& launch : replay.launches) {
      all.add(launch);
      (launch.stand_in ? stand_ins : rebuilt).add(launch);
      missed_us += std::abs(launch.simulated_us - launch.measured_us);
      by_name.try_emplace({launch.op, launch.stand_in}, &launch).first->second.time.add(launch);
    }
    for (const auto& [name, time] : by_name) operators.push_back(time);
    std::ranges::stable_sort(operators, std::greater<>(),
                             [](const OperatorTime& it) { return it.time.measured_us; });
  }

  ReplayedTime all, rebuilt, stand_ins;
  double missed_us = 0;                 // the launches' errors, added without their signs
  std::vector<OperatorTime> operators;  // the longest first
};

std::string launches_text(std::int64_t count) {
  return fmt::format("{} {}", count, count == 1 ? "launch" : "launches");
}

void add_times(Table& table, const ReplayedTime& time) {
  table.add("Launches", count_cell(static_cast<double>(time.launches)));
  table.add("Measured us", figure_cell(time.measured_us));
  table.add("Replayed us", figure_cell(time.simulated_us));
  table.add("Error", {fmt::format("{:+.1f}%", time.error_percent()), time.error_percent()});
}

Table times_by_operator(const ReplayTotals& totals, bool stand_ins) {
  Table table = stand_ins
                    ? Table("Stand-ins", "They only read their inputs and write their outputs.")
                    : Table("Rebuilt operators");
  for (const auto& [first, time] : totals.operators) {
    if (first->stand_in != stand_ins) continue;
    table.next_row();
    table.add("Operator", {first->op});
    add_times(table, time);
    if (stand_ins) table.add("Why, for the first", {first->remark});
  }
  return table;
}

Table replay_guesses(const Replay& replay) {
  std::map<std::pair<std::string_view, std::string_view>, OperatorTime> by_guess;
  for (const ReplayedLaunch& launch : replay.launches) {
    if (launch.stand_in || launch.remark.empty()) continue;
    by_guess.try_emplace({launch.op, launch.remark}, &launch).first->second.time.add(launch);
  }
  Table table("Guessed launches");
  for (const auto& [key, guessed] : by_guess) {
    table.next_row();
    table.add("Operator", {guessed.first->op});
    table.add("Launches", count_cell(static_cast<double>(guessed.time.launches)));
    table.add("Assumed", {guessed.first->remark});
  }
  return table;
}

Table largest_differences(const Replay& replay) {
  constexpr std::size_t most_rows = 10;
  std::vector<const ReplayedLaunch*> launches;
  launches.reserve(replay.launches.size());
  for (const ReplayedLaunch& launch : replay.launches) launches.push_back(&launch);
  std::ranges::stable_sort(launches, std::greater<>(), [](const ReplayedLaunch* it) {
    return std::abs(it->simulated_us - it->measured_us);
  });
  launches.resize(std::min(launches.size(), most_rows));
  Table table("Largest differences");
  for (const ReplayedLaunch* launch : launches) {
    table.next_row();
    table.add("Line", {std::to_string(launch->line), static_cast<double>(launch->line)});
    table.add("Operator", {launch->op + (launch->stand_in ? " (stand-in)" : "")});
    table.add("Measured us", figure_cell(launch->measured_us));
    table.add("Replayed us", figure_cell(launch->simulated_us));
  }
  return table;
}

Table whole_step(const ReplayTotals& totals) {
  Table table("The step", "Alone, each launch starts with a cold L2 and cold code.");
  for (const auto& [part, time] : {std::pair{"rebuilt", totals.rebuilt},
                                   {"stand-ins", totals.stand_ins},
                                   {"all", totals.all}}) {
    if (time.launches == 0) continue;
    table.next_row();
    table.add("Part", {part});
    add_times(table, time);
    table.add("Share, measured", percent_cell(time.measured_us, totals.all.measured_us));
    table.add("Share, replayed", percent_cell(time.simulated_us, totals.all.simulated_us));
    table.add("Alone us", figure_cell(time.alone_us));
  }
  return table;
}

// Details first.
std::vector<Table> replay_tables(const Replay& replay, const ReplayTotals& totals) {
  return {skipped_table(replay.skipped),    replay_guesses(replay),
          largest_differences(replay),      times_by_operator(totals, true),
          times_by_operator(totals, false), whole_step(totals)};
}

Sentences replay_caveats(const Replay& replay) {
  Sentences sentences = replay.notes;
  sentences.push_back(replay.profiled.finding);
  std::map<Evidence, std::set<std::string>> by_evidence;
  for (const ReplayedLaunch& launch : replay.launches) {
    if (!launch.stand_in) by_evidence[launch.evidence].insert(launch.op);
  }
  for (const auto& [evidence, words] :
       {std::pair{Evidence::unmeasured, "Never measured for the presets"},
        {Evidence::extrapolated, "Extrapolated from the presets' measurements"}}) {
    if (!by_evidence.contains(evidence)) continue;
    say(sentences, "{}, for some launches or all: {}.", words,
        fmt::join(by_evidence[evidence], ", "));
  }
  return sentences;
}

Sentences replay_verdict(const Replay& replay, const ReplayTotals& totals) {
  const ReplayedTime& all = totals.all;
  Sentences sentences;
  say(sentences, "Replayed in order, the kernel time of {} is {}, against {} measured ({:+.1f}%).",
      launches_text(all.launches), duration_text(all.simulated_us), duration_text(all.measured_us),
      all.error_percent());
  say(sentences, "Errors of either sign cancel in that sum; without their signs they come to {}.",
      percent_text(totals.missed_us, all.measured_us));
  if (totals.stand_ins.launches > 0) {
    say(sentences, "Stand-ins, for {}, have {} of the measured time and {} of the replayed.",
        launches_text(totals.stand_ins.launches),
        percent_text(totals.stand_ins.measured_us, all.measured_us),
        percent_text(totals.stand_ins.simulated_us, all.simulated_us));
  }
  say(sentences, "Both times leave out the gaps between launches{}.",
      replay.communication_rows == 0
          ? ""
          : fmt::format(", and communication: {} of {}", launches_text(replay.communication_rows),
                        duration_text(replay.communication_us)));
  if (!replay.skipped.empty()) sentences.push_back(skipped_sentence(replay.skipped));
  const Chip& chip = replay.profiled.chip;
  say(sentences, "Simulated on {} at {} MHz, in {} mode; L2 and code start cold.", chip_label(chip),
      chip.clock_mhz, name_of(replay.conditions.mode));
  append(sentences, replay_caveats(replay));
  return sentences;
}

BarChart longest_operators(const ReplayTotals& totals) {
  constexpr std::size_t most_bars = 12;
  BarChart chart{"The operators that took longest", "us", {"Measured", "Replayed"}};
  for (const auto& [first, time] : totals.operators) {
    if (chart.groups.size() == most_bars) break;
    chart.groups.push_back({first->op + (first->stand_in ? " (stand-in)" : ""),
                            {time.measured_us, time.simulated_us}});
  }
  return chart;
}

XyChart time_so_far(const Replay& replay) {
  constexpr std::size_t most_points = 60;
  const std::size_t count = replay.launches.size();
  const std::size_t every = (count + most_points - 1) / most_points;
  XyChart chart{
      .title = "Kernel time so far",
      .x = {.title = "Launches"},
      .y = {.title = "Time (us)"},
      .series = {{"Measured", {}, SeriesStyle::line}, {"Replayed", {}, SeriesStyle::dashed}}};
  ReplayedTime so_far;
  for (std::size_t done = 1; done <= count; ++done) {
    const ReplayedLaunch& launch = replay.launches[done - 1];
    so_far.add(launch);
    if (done % every != 0 && done != count) continue;
    const std::string label = fmt::format("up to line {}, {}", launch.line, launch.op);
    chart.series[0].points.push_back({static_cast<double>(done), so_far.measured_us, label});
    chart.series[1].points.push_back({static_cast<double>(done), so_far.simulated_us, label});
  }
  return chart;
}

}  // namespace

std::string replay_text(const Replay& replay) {
  const ReplayTotals totals(replay);
  std::string text;
  for (const Table& table : replay_tables(replay, totals)) text += table.text();
  return text + sentence_lines(replay_verdict(replay, totals));
}

std::string replay_html(const Replay& replay) {
  const ReplayTotals totals(replay);
  HtmlPage page("A profile, replayed", replay.name);
  page.verdict(replay_verdict(replay, totals));
  page.chart(to_svg(longest_operators(totals)));
  page.chart(to_svg(time_so_far(replay)));
  std::vector<Table> tables = replay_tables(replay, totals);
  std::ranges::reverse(tables);
  for (const Table& table : tables) page.table(table);
  return page.html();
}

std::string replay_json(const Replay& replay) {
  const ReplayTotals totals(replay);
  nlohmann::ordered_json json = {{"name", replay.name}, {"status", "ok"}};
  json.update(conditions_to_json(chip_label(replay.profiled.chip), replay.conditions));
  json.update({{"clock_mhz", replay.profiled.chip.clock_mhz},
               {"measured_us", totals.all.measured_us},
               {"device_us", totals.all.simulated_us},
               {"error_percent", totals.all.error_percent()},
               {"alone_us", totals.all.alone_us},
               {"measured_stand_in_us", totals.stand_ins.measured_us},
               {"stand_in_us", totals.stand_ins.simulated_us},
               {"communication_launches", replay.communication_rows},
               {"communication_us", replay.communication_us},
               {"notes", replay_caveats(replay)}});
  for (const ReplayedLaunch& launch : replay.launches) {
    nlohmann::ordered_json entry = {{"line", launch.line},
                                    {"op", launch.op},
                                    {"stand_in", launch.stand_in},
                                    {"measured_us", launch.measured_us},
                                    {"us", launch.simulated_us},
                                    {"alone_us", launch.alone_us},
                                    {"evidence", name_of(launch.evidence)}};
    if (!launch.remark.empty()) entry[launch.stand_in ? "reason" : "assumed"] = launch.remark;
    json["launches"].push_back(std::move(entry));
  }
  return json_line(json) + skipped_json(replay.skipped);
}

}  // namespace npusim
