// A sweep's findings as text and as a page.
#include <fmt/format.h>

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

void add_fastest_points(Sentences& sentences, const SweepGrid& grid,
                        const SweepFindings& findings) {
  if (!findings.fastest_point) return;
  const auto describe = [&](std::size_t point) {
    const SweepTimes& times = *findings.points[point].times;
    return fmt::format("{}, at {} us of device time and {} us in total", grid.describe(point),
                       format_figure(times.device_us), format_figure(times.total_us));
  };
  say(sentences, "The fastest point is {}.", describe(*findings.fastest_point));
  if (findings.fastest_point_in_total == findings.fastest_point) return;
  say(sentences, "With the host's costs it is {}.", describe(*findings.fastest_point_in_total));
}

void add_omissions(Sentences& sentences, const SavedSweep& sweep, const SweepFindings& findings) {
  const auto without_total =
      std::ranges::count_if(findings.points, [](const PointTotal& point) { return !point.times; });
  if (without_total > 0) {
    say(sentences, "Left out: {} of {}, whose rows failed or are missing.", without_total,
        counted(std::ssize(findings.points), "point"));
  }
  append(sentences, omission_sentences(findings.cases_that_never_ran, findings.operands_left_out));
  append(sentences, sweep.remarks);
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
    say(sentences, "{} matters most.", axes[findings.effects.front().axis].key);
  }
  for (const Effect& effect : findings.effects) {
    const SweepAxis& axis = axes[effect.axis];
    say(sentences, "{}: {}.", axis.key, effect_text(axis, effect, sweep.finished()));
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
    table.add("device us", time_cell(&SweepTimes::device_us, findings.fastest_point));
    table.add("total us", time_cell(&SweepTimes::total_us, findings.fastest_point_in_total));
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
