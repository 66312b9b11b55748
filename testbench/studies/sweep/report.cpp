// A sweep's findings as text and as a page.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/report/page.hpp"
#include "testbench/studies/sweep/effects.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {
namespace {

constexpr std::size_t max_printed_points = 200;

// "96 takes 1.250x the device time of 384".
std::string spread_text(const SweepAxis& axis, const Spread& spread, std::string_view time) {
  // A small effect must not read as none.
  const int decimals = spread.ratio < 1.001 ? 7 : 3;
  return fmt::format("{} takes {:.{}f}x the {} time of {}", axis.values[spread.worst_value],
                     spread.ratio, decimals, time, axis.values[spread.best_value]);
}

std::string effect_text(const SweepAxis& axis, const Effect& effect, bool finished) {
  const Spread& device = effect.device;
  const Spread& total = effect.total;
  if (device.ratio > 1 && total.ratio > 1) {
    const bool alike =
        device.best_value == total.best_value && device.worst_value == total.worst_value;
    if (alike && total.ratio >= 1.001) {
      return fmt::format("{}, and {:.3f}x the total", spread_text(axis, device, "device"),
                         total.ratio);
    }
    return spread_text(axis, device, "device") + "; " + spread_text(axis, total, "total");
  }
  if (device.ratio > 1) return spread_text(axis, device, "device");
  if (total.ratio > 1) return spread_text(axis, total, "total");
  if (total.levels.empty()) return "too few of its values have a total to compare";
  if (effect.moves_a_row) return "it changes single rows, but not the mean of the totals";
  return finished ? "no effect" : "the rows so far are alike";
}

// "first in 5 of 8 draws, and tied for that in 2".
std::string lead_text(const Contest& contest, std::size_t entrant) {
  const std::int64_t tied = contest.shares_lead(entrant);
  if (tied > 0 && contest.leads(entrant) == 0) return "tied for first in " + contest.of_draws(tied);
  return fmt::format("first in {}{}", contest.of_draws(contest.leads(entrant)),
                     tied > 0 ? fmt::format(", and tied for that in {}", tied) : "");
}

void add_effect_ranges(std::string& sentence, const SweepFindings& findings, std::size_t effect) {
  std::vector<std::string> ranges;
  for (const auto& [time, name] :
       {std::pair(&Effect::device, "device"), std::pair(&Effect::total, "total")}) {
    if ((findings.effects[effect].*time).ratio == 1) continue;
    const auto spell = [](double ratio) { return fmt::format("{:.3f}x", ratio); };
    ranges.push_back(
        fmt::format("{} in {} time", range_text(findings.ratio_range(effect, time), spell), name));
  }
  if (ranges.empty()) return;
  add_remark(sentence, fmt::format("over {}, {}", counted(std::ssize(findings.draws), "draw"),
                                   fmt::join(ranges, " and ")));
}

void add_key_ranking(Sentences& sentences, const SweepGrid& grid, const SweepFindings& findings) {
  std::vector<std::string> keys;
  for (const Effect& effect : findings.effects) keys.push_back(grid.axes()[effect.axis].key);
  if (findings.draws.empty()) return say(sentences, "{} matters most.", keys.front());
  const Contest contest = findings.effect_contest();
  if (contest.places().front().size() == 1) {
    say(sentences, "{} matters most ({}).", keys.front(), lead_text(contest, 0));
  }
  say(sentences, "By effect, largest first: {}.", contest.ranking_text(keys));
}

void add_fastest_points(Sentences& sentences, const SweepGrid& grid,
                        const SweepFindings& findings) {
  if (!findings.fastest_point) return;
  const auto describe = [&](std::size_t point) {
    const SweepTimes& times = *findings.points[point].times;
    return fmt::format("{}, at {} us of device time and {} us in total", grid.describe(point),
                       format_figure(times.device_us), format_figure(times.total_us));
  };
  const auto add_lead = [&](std::size_t point, double SweepTimes::* time) {
    if (findings.draws.empty() || grid.point_count() == 1) return;
    add_remark(sentences.back(), lead_text(findings.point_contest(time), point));
  };
  say(sentences, "The fastest point is {}.", describe(*findings.fastest_point));
  add_lead(*findings.fastest_point, &SweepTimes::device_us);
  if (findings.fastest_point_in_total == findings.fastest_point) return;
  say(sentences, "With the host's costs it is {}.", describe(*findings.fastest_point_in_total));
  add_lead(*findings.fastest_point_in_total, &SweepTimes::total_us);
}

void add_omissions(Sentences& sentences, const SavedSweep& sweep, const SweepFindings& findings) {
  const auto without_total =
      std::ranges::count_if(findings.points, [](const PointTotal& point) { return !point.times; });
  if (without_total > 0) {
    say(sentences, "Left out: {} of {}, whose rows failed or are missing.", without_total,
        counted(std::ssize(findings.points), "point"));
  }
  append(sentences, omission_sentences(findings.cases_that_never_ran, findings.operands_left_out));
  if (const std::size_t draws = sweep.grid.draw_count(); findings.draws.size() < draws) {
    say(sentences, "Ranges and rankings leave out {} of {}, whose rows failed or are missing.",
        draws - findings.draws.size(), counted(draws, "draw"));
  }
  append(sentences, sweep.remarks);
  if (!findings.draws.empty()) sentences.push_back(draws_caveat());
  append(sentences, sweep.footnotes.sentences());
}

Sentences verdict(const SavedSweep& sweep, const SweepFindings& findings) {
  const std::vector<SweepAxis>& axes = sweep.grid.axes();
  Sentences sentences;
  if (!sweep.finished()) {
    say(sentences, "The sweep is unfinished: all that follows rests on {} of its {} rows.",
        sweep.saved_rows(), std::max(sweep.planned_rows, sweep.cells.size()));
  }
  if (findings.effects.size() > 1 && findings.effects.front().ratio() > 1) {
    add_key_ranking(sentences, sweep.grid, findings);
  }
  for (std::size_t index = 0; index < findings.effects.size(); ++index) {
    const Effect& effect = findings.effects[index];
    const SweepAxis& axis = axes[effect.axis];
    say(sentences, "{}: {}.", axis.key, effect_text(axis, effect, sweep.finished()));
    if (!findings.draws.empty()) add_effect_ranges(sentences.back(), findings, index);
  }
  add_fastest_points(sentences, sweep.grid, findings);
  add_omissions(sentences, sweep, findings);
  return sentences;
}

BarChart ranking_chart(const SweepGrid& grid, const SweepFindings& findings) {
  BarChart chart{
      "Extra time at the worst value, over the best", "%", {"device time", "total time"}};
  for (const Effect& effect : findings.effects) {
    if (effect.total.levels.empty()) continue;
    chart.groups.push_back({grid.axes()[effect.axis].key,
                            {(effect.device.ratio - 1) * 100, (effect.total.ratio - 1) * 100}});
  }
  return chart;
}

XyChart effect_chart(const SweepGrid& grid, const Effect& effect) {
  const SweepAxis& axis = grid.axes()[effect.axis];
  const bool by_device = !effect.device.levels.empty() && effect.device.ratio >= effect.total.ratio;
  XyChart chart{.title = "Time against " + axis.key,
                .x = {.title = axis.key, .categories = axis.values},
                .y = {.title = by_device ? "device time (us)" : "total time (us)"}};
  const auto add_series = [&](const std::string& name, double Level::* us) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{name, {}, SeriesStyle::line});
    for (const Level& level : (by_device ? effect.device : effect.total).levels) {
      series.points.push_back(
          {static_cast<double>(level.value), level.*us,
           fmt::format("{}: {} us", axis.values[level.value], format_figure(level.*us))});
    }
  };
  const bool alone = grid.point_count() == axis.values.size();
  add_series(alone ? "" : "mean over the other parameters", &Level::mean_us);
  if (!alone) {
    add_series("at their best", &Level::least_us);
    add_series("at their worst", &Level::most_us);
  }
  return chart;
}

Table points_table(const SweepGrid& grid, const SweepFindings& findings) {
  Table table;
  const Contest by_device = findings.point_contest(&SweepTimes::device_us);
  const Contest by_total = findings.point_contest(&SweepTimes::total_us);
  for (std::size_t point = 0; point < findings.points.size(); ++point) {
    const PointTotal& total = findings.points[point];
    const std::vector<std::size_t> chosen = grid.choices(point);
    table.next_row();
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      table.add(grid.axes()[i].key, {grid.axes()[i].values[chosen[i]], chosen[i]});
    }
    const auto time_cell = [&](double SweepTimes::* time, std::optional<std::size_t> fastest) {
      Cell cell = total.times ? fixed_cell(*total.times.*time, 2) : Cell{};
      cell.strong = point == fastest;
      return cell;
    };
    const auto add_range = [&](const Contest& contest) {
      if (contest.draws.empty()) return;
      const ValueRange range = contest.range(point);
      const auto spell = [](double us) { return fixed_cell(us, 2).text; };
      table.add("over the draws",
                total.times ? Cell{range_text(range, spell), range.least} : Cell{});
    };
    table.add("device us", time_cell(&SweepTimes::device_us, findings.fastest_point));
    add_range(by_device);
    table.add("total us", time_cell(&SweepTimes::total_us, findings.fastest_point_in_total));
    add_range(by_total);
    table.add("ok", count_cell(total.ok));
    table.add("failed", count_cell(total.failed));
  }
  return table;
}

std::string sweep_conditions(const SavedSweep& sweep) {
  return fmt::format("{} at {}: {}", counted(std::ssize(sweep.cases), "case"),
                     counted(static_cast<std::int64_t>(sweep.grid.point_count()), "point"),
                     sweep.footnotes.conditions());
}

}  // namespace

std::string sweep_text(const SavedSweep& sweep, bool count_matmul_operands) {
  const SweepFindings findings = analyse_sweep(sweep, count_matmul_operands);
  const std::string points = sweep.grid.point_count() <= max_printed_points
                                 ? points_table(sweep.grid, findings).text()
                                 : "There are too many points to print; --html lists them.\n";
  return sentence_lines({sweep_conditions(sweep), ""}) + points +
         sentence_lines(verdict(sweep, findings));
}

std::string sweep_html(const SavedSweep& sweep, bool count_matmul_operands,
                       const std::string& name) {
  const SweepFindings findings = analyse_sweep(sweep, count_matmul_operands);
  HtmlPage page("Sweep of " + name, sweep_conditions(sweep));
  page.verdict(verdict(sweep, findings));
  if (const BarChart ranking = ranking_chart(sweep.grid, findings); !ranking.groups.empty()) {
    page.heading("Parameters by effect");
    page.chart(
        to_svg(ranking),
        "Times are weighted by count, and the total adds the host's costs and any transfers. "
        "Each value's time is the geometric mean over the settings of the other parameters.");
    for (const Effect& effect : findings.effects) {
      if (!effect.total.levels.empty()) page.chart(to_svg(effect_chart(sweep.grid, effect)));
    }
  }
  page.heading("Points");
  page.table(points_table(sweep.grid, findings));
  return page.html();
}

}  // namespace npusim
