#include "testbench/sweep/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/version.hpp"
#include "testbench/html/charts.hpp"
#include "testbench/html/markup.hpp"
#include "testbench/html/page.hpp"

namespace npusim {
namespace {

std::vector<std::string> verdict(const Sweep& sweep, const SweepFindings& findings) {
  std::vector<std::string> sentences;
  if (findings.effects.empty()) {
    sentences.emplace_back("Too few points ran the whole workload to rank the parameters.");
  } else if (const Effect& top = findings.effects.front(); top.ratio == 1) {
    sentences.emplace_back("No parameter changes the time of this workload.");
  } else {
    sentences.push_back(fmt::format("{} matters most.", sweep.axes()[top.axis].key));
    for (const Effect& effect : findings.effects)
      sentences.push_back(describe_effect(sweep, effect));
  }
  if (const auto fastest = findings.fastest_point) {
    sentences.push_back(fmt::format("The fastest point is {}, at {} us.", sweep.describe(*fastest),
                                    format_figure(*findings.points[*fastest].device_us)));
  }
  const auto left_out = std::ranges::count_if(
      findings.points, [](const PointTotal& point) { return !point.device_us; });
  if (left_out > 0) {
    sentences.push_back(fmt::format(
        "Left out: {} of {} points, whose rows failed or are missing; the file of rows says why.",
        left_out, findings.points.size()));
  }
  return sentences;
}

BarChart ranking_chart(const Sweep& sweep, const SweepFindings& findings) {
  BarChart chart{.title = "Extra time at the worst value, over the best", .unit = "%"};
  for (const Effect& effect : findings.effects) {
    chart.groups.push_back({sweep.axes()[effect.axis].key, {(effect.ratio - 1) * 100}});
  }
  return chart;
}

XyChart effect_chart(const Sweep& sweep, const Effect& effect) {
  const SweepAxis& axis = sweep.axes()[effect.axis];
  XyChart chart{.title = "Time against " + axis.key,
                .x = {.title = axis.key, .categories = axis.values},
                .y = {.title = "device time (us)"}};
  const auto add_series = [&](const std::string& name, double Level::* us) {
    ChartSeries& series = chart.series.emplace_back(ChartSeries{name, {}, SeriesStyle::line});
    for (const Level& level : effect.levels) {
      series.points.push_back(
          {static_cast<double>(level.value), level.*us,
           fmt::format("{}: {} us", axis.values[level.value], format_figure(level.*us))});
    }
  };
  const bool alone = sweep.point_count() == axis.values.size();
  add_series(alone ? "" : "mean over the other parameters", &Level::mean_us);
  if (!alone) {
    add_series("at their best", &Level::least_us);
    add_series("at their worst", &Level::most_us);
  }
  return chart;
}

HtmlTable points_table(const Sweep& sweep, const SweepFindings& findings) {
  HtmlTable table;
  for (const SweepAxis& axis : sweep.axes()) table.titles.push_back(axis.key);
  table.titles.insert(table.titles.end(), {"Device time (us)", "Cases ok", "Cases failed"});
  for (std::size_t point = 0; point < findings.points.size(); ++point) {
    const PointTotal& total = findings.points[point];
    const std::vector<std::size_t> chosen = sweep.choices(point);
    std::vector<HtmlCell>& row = table.rows.emplace_back();
    for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
      row.push_back({sweep.axes()[axis].values[chosen[axis]], static_cast<double>(chosen[axis])});
    }
    row.push_back(total.device_us ? figure_cell(*total.device_us) : HtmlCell{});
    row.back().strong = point == findings.fastest_point;
    for (const std::size_t cases : {total.ok, total.failed}) {
      row.push_back({std::to_string(cases), static_cast<double>(cases)});
    }
  }
  return table;
}

}  // namespace

std::string describe_effect(const Sweep& sweep, const Effect& effect) {
  const SweepAxis& axis = sweep.axes()[effect.axis];
  if (effect.ratio == 1) return axis.key + ": no effect.";
  return fmt::format("{}: {} takes {:.3f}x the time of {}.", axis.key,
                     axis.values[effect.worst_value], effect.ratio, axis.values[effect.best_value]);
}

std::string sweep_report(const Sweep& sweep, const SweepFindings& findings) {
  HtmlPage page("Sweep of " + sweep.workload().name,
                fmt::format("{} points, {} cases each; npusim {}", sweep.point_count(),
                            sweep.case_count(), version()));
  page.verdict(verdict(sweep, findings));
  if (!findings.effects.empty()) {
    page.heading("Parameters by effect");
    page.chart(to_svg(ranking_chart(sweep, findings)),
               "Device time is weighted by count. Each value's time is the geometric mean over the "
               "settings of the other parameters.");
    for (const Effect& effect : findings.effects) page.chart(to_svg(effect_chart(sweep, effect)));
  }
  page.heading("Points");
  page.table(points_table(sweep, findings));
  return page.html();
}

}  // namespace npusim
