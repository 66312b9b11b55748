// The charts of a sweep's page. Each says by itself what it shows, and against what.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/gain_charts.hpp"
#include "testbench/studies/sweep/coupling.hpp"
#include "testbench/studies/sweep/findings.hpp"
#include "testbench/studies/sweep/names.hpp"
#include "testbench/studies/sweep/reason.hpp"
#include "testbench/studies/sweep/walk.hpp"

namespace npusim {
namespace {

constexpr std::string_view saved_axis = "time saved (%)";

std::string part_name(Measure measure) {
  if (measure == Measure::total) return "total, with the host's costs";
  return measure == Measure::step ? "whole step" : "copies";
}

std::string chart_subtitle(const SweepFindings& findings, const std::string& what) {
  return what + (findings.sweep().finished() ? ". Simulated by npusim."
                                             : ". From an unfinished sweep by npusim.");
}

std::string against_base(const SweepFindings& findings, Measure measure) {
  return fmt::format("Against {}; {}", findings.base_in_full(), findings.scope(measure));
}

std::string draws_name(const SweepFindings& findings) {
  return fmt::format("range over {} of the uncertain constants",
                     counted(static_cast<std::int64_t>(findings.draw_count()), "draw"));
}

std::optional<ValueRange> percent_range(const SweepGain& gain) {
  if (gain.draws.empty()) return std::nullopt;
  return ValueRange{100 * gain.range().least, 100 * gain.range().most};
}

// What a reader must know before trusting the bar, or else why it is as it is.
std::string bar_remark(const SweepFindings& findings, std::size_t point, Measure measure) {
  const std::optional<SweepGain> own = findings.own_gain(point, measure);
  const std::size_t slowed = findings.slowed_models(point, measure).size();
  if (own && own->sign() != GainSign::slower && slowed > 0)
    return fmt::format("but slows {} of {} models", slowed, findings.models().size());
  if (!findings.rows_differ(point, findings.origin_of(point))) return "no effect";
  const std::optional<ChangeReason> reason = reason_for(findings, point, measure);
  if (own && own->sign() == GainSign::tie) return own->nominal == 0 ? "no change" : "a tie";
  if (!reason || reason->changed_most.bound.empty()) return "";
  const auto& [bound, before, after] = reason->changed_most;
  return fmt::format("{} time limited by {}", after < before ? "less" : "more", bound);
}

GainBar change_bar(const SweepFindings& findings, std::size_t point, Measure measure) {
  const SweepGrid& grid = findings.grid();
  const SweepGain gain = *findings.gain(point, measure);
  GainBar bar{.to = 100 * gain.nominal,
              .range = percent_range(gain),
              .figure = gain_with_range(gain),
              .remark = bar_remark(findings, point, measure)};
  const std::vector<AxisMove> changes = findings.changes(point);
  if (changes.size() > 1) {
    bar.label = "best combination";
    bar.detail = findings.name(point);
    return bar;
  }
  const SweepAxis& axis = grid.axes()[changes.front().axis];
  const std::string from = base_value(grid, *findings.base(), changes.front().axis);
  bar.label = axis.key;
  bar.detail = (from.empty() ? "" : from + " ") + "→ " + grid.value(changes.front());
  if (axis.has_key(line_key) && !axis.has_key(requests_key)) bar.detail += "; bytes in flight too";
  return bar;
}

GainChart tornado(const SweepFindings& findings, Measure measure) {
  GainChart chart{"Time saved by each change: " + part_name(measure),
                  chart_subtitle(findings, against_base(findings, measure)),
                  std::string(saved_axis), draws_name(findings)};
  const std::size_t best = findings.ranked(measure).front();
  if (findings.changes(best).size() > 1) chart.bars.push_back(change_bar(findings, best, measure));
  for (const std::size_t point : findings.single_changes(measure))
    chart.bars.push_back(change_bar(findings, point, measure));
  return chart;
}

// "mib 96 → 192, slices 16 → 32", or their number if that is long.
std::string step_detail(const SweepAxis& step) {
  constexpr std::size_t room = 44;
  std::string text;
  for (const std::string& key : step.keys()) {
    const std::size_t dot = key.find('.');
    text += fmt::format("{}{}{} → {}", text.empty() ? "" : ", ",
                        dot == key.npos ? "" : key.substr(dot + 1) + " ", step.part(step.own, key),
                        step.part(step.values.front(), key));
  }
  return display_width(text) <= room ? text : counted(std::ssize(step.keys()), "parameter");
}

GainChart waterfall(const SweepFindings& findings, Measure measure) {
  GainChart chart{
      .title = "Time saved step by step: " + part_name(measure),
      .subtitle = chart_subtitle(
          findings, against_base(findings, measure) + ". Each figure is against the step before"),
      .axis = "time saved so far (%)",
      .range_name = "running total's " + draws_name(findings),
      .linked = true};
  SweepGain running;
  std::size_t last = 0;
  for (const std::size_t point : findings.ranked(measure)) {
    const SweepAxis& step = findings.grid().axes()[point - 1];
    const std::optional<SweepGain> own = findings.own_gain(point, measure);
    const double from = 100 * running.nominal;
    running = *findings.gain(point, measure);
    chart.bars.push_back(
        {.label = own ? step_name(step) : fmt::format("steps {} to {}", last + 1, point),
         .detail = own ? step_detail(step) : "some have no result",
         .from = from,
         .to = 100 * running.nominal,
         .range = percent_range(running),
         .figure = own ? gain_with_range(*own) : gain_text(running.nominal) + " so far",
         .remark = own ? bar_remark(findings, point, measure) : ""});
    last = point;
  }
  const bool whole = last + 1 == findings.grid().point_count();
  chart.bars.push_back({.label = "all these steps",
                        .detail = whole ? findings.sweep().last_chip : "",
                        .to = 100 * running.nominal,
                        .range = percent_range(running),
                        .figure = gain_with_range(running),
                        .is_sum = true});
  return chart;
}

GainMapRow map_row(const SweepFindings& findings, std::span<const std::size_t> points,
                   Measure measure, ModelOrMean model) {
  GainMapRow row{.label = model ? findings.models()[*model] : "geometric mean", .is_sum = !model};
  for (const std::size_t point : points) {
    GainTile& tile = row.tiles.emplace_back(GainTile{.text = "-"});
    const std::optional<SweepGain> gain = findings.own_gain(point, measure, model);
    if (!gain) continue;
    tile = {gain->sign() == GainSign::tie ? 0 : 100 * gain->nominal, gain_text(gain->nominal),
            fmt::format("{}, {}: {}", row.label, findings.name(point), gain_with_range(*gain))};
  }
  return row;
}

std::vector<GainMap> maps_of(const SweepFindings& findings, Measure measure) {
  const std::vector<std::size_t> all = findings.shown_by_model();
  const std::size_t count = (all.size() + GainMap::most_columns - 1) / GainMap::most_columns;
  const std::string against =
      (findings.grid().walks() ? "Against the step before, from " : "Against ") +
      findings.base_in_full();
  std::vector<GainMap> maps;
  double largest = 1;
  for (std::size_t i = 0; i < count; ++i) {
    const std::span points(all.begin() + all.size() * i / count,
                           all.begin() + all.size() * (i + 1) / count);
    GainMap& map = maps.emplace_back(
        GainMap{fmt::format("Time saved for each model: {}{}", part_name(measure),
                            count > 1 ? fmt::format(" ({} of {})", i + 1, count) : ""),
                chart_subtitle(findings, against)});
    for (const std::size_t point : points) map.columns.push_back(findings.name(point));
    for (std::size_t model = 0; model < findings.models().size(); ++model)
      map.rows.push_back(map_row(findings, points, measure, model));
    map.rows.push_back(map_row(findings, points, measure, {}));
    for (const GainMapRow& row : map.rows) {
      for (const GainTile& tile : row.tiles)
        largest = std::max(largest, std::abs(tile.gain.value_or(0)));
    }
  }
  for (GainMap& map : maps) map.full_shade = std::min(largest, 50.0);
  return maps;
}

struct CurveStop {
  std::string value;
  std::size_t point = 0;
  double x = 0;
};

// Numbers lie where they belong, and other values side by side.
ChartAxis place_stops(std::vector<CurveStop>& stops, const SweepAxis& axis) {
  ChartAxis x{.title = axis.key};
  const auto is_number = [](const CurveStop& stop) { return to_number(stop.value).has_value(); };
  if (axis.key == "chip" || !std::ranges::all_of(stops, is_number)) {
    for (CurveStop& stop : stops) {
      stop.x = static_cast<double>(x.categories.size());
      x.categories.push_back(stop.value.empty() ? "each case's own" : stop.value);
    }
    return x;
  }
  for (CurveStop& stop : stops) stop.x = *to_number(stop.value);
  std::ranges::sort(stops, {}, &CurveStop::x);
  for (const CurveStop& stop : stops) x.marks.push_back(stop.x);
  x.log = x.marks.front() > 0 && x.marks.back() >= 4 * x.marks.front();
  const auto parameter = std::ranges::find(chip_parameters(), axis.key, &Parameter::key);
  if (parameter != chip_parameters().end() && !parameter->unit.empty())
    x.title += fmt::format(" ({})", parameter->unit);
  return x;
}

std::optional<XyChart> curve_of(const SweepFindings& findings, std::size_t axis) {
  const SweepGrid& grid = findings.grid();
  const std::size_t base = *findings.base();
  std::vector<std::size_t> points = findings.single_changes(findings.lead());
  std::erase_if(points, [&](std::size_t it) { return findings.changes(it).front().axis != axis; });
  if (std::ranges::none_of(points, [&](std::size_t it) { return findings.rows_differ(it, base); }))
    return std::nullopt;
  std::ranges::sort(points);
  std::vector<CurveStop> stops{{base_value(grid, base, axis), base}};
  for (const std::size_t point : points)
    stops.push_back({grid.value(findings.changes(point).front()), point});

  std::string what = against_base(findings, findings.lead());
  if (findings.draw_count() > 0) what += "; whiskers give the " + draws_name(findings);
  XyChart chart{.title = "Time saved against " + grid.axes()[axis].key,
                .x = place_stops(stops, grid.axes()[axis]),
                .y = {.title = std::string(saved_axis)},
                .subtitle = chart_subtitle(findings, what)};
  chart.reference = {.x = std::ranges::find(stops, base, &CurveStop::point)->x,
                     .caption = "base: " + findings.base_name()};
  for (const Measure measure : findings.measures()) {
    ChartSeries series{part_name(measure),
                       {},
                       !chart.x.categories.empty()  ? SeriesStyle::markers
                       : measure == findings.lead() ? SeriesStyle::line
                                                    : SeriesStyle::dashed};
    for (const auto& [value, point, x] : stops) {
      const std::optional<SweepGain> gain = findings.gain(point, measure);
      if (!gain) continue;
      series.points.push_back({x, 100 * gain->nominal, value + ": " + gain_with_range(*gain),
                               point == base ? std::nullopt : percent_range(*gain),
                               point == base ? "" : gain_text(gain->nominal)});
    }
    chart.series.push_back(series);
  }
  return chart;
}

}  // namespace

std::vector<std::string> gain_charts(const SweepFindings& findings) {
  std::vector<std::string> charts;
  for (const Measure measure : findings.measures()) {
    if (findings.ranked(measure).empty()) continue;
    charts.push_back(to_svg((findings.grid().walks() ? waterfall : tornado)(findings, measure)));
  }
  return charts;
}

std::vector<std::string> model_maps(const SweepFindings& findings) {
  if (findings.models().size() < 2) return {};
  std::vector<std::string> charts;
  for (const Measure measure : findings.measures()) {
    for (const GainMap& map : maps_of(findings, measure)) charts.push_back(to_svg(map));
  }
  return charts;
}

std::vector<std::string> knob_curves(const SweepFindings& findings) {
  if (!findings.base() || findings.grid().walks()) return {};
  std::vector<std::string> charts;
  for (std::size_t axis = 0; axis < findings.grid().axes().size(); ++axis) {
    if (const std::optional<XyChart> curve = curve_of(findings, axis))
      charts.push_back(to_svg(*curve));
  }
  return charts;
}

std::vector<std::string> pareto_charts(const SweepFindings& findings) {
  constexpr std::size_t most_named = 16;
  std::vector<std::string> charts;
  for (const Measure measure : findings.measures()) {
    std::vector<CostedPoint> costed = findings.costed(measure);
    if (costed.size() < 2) continue;
    // Nobody would choose these, and a great loss leaves the front no room.
    const std::size_t hidden = std::erase_if(costed, [](const CostedPoint& it) {
      return it.cost >= 0 && it.gain.sign() == GainSign::slower;
    });
    std::string what = against_base(findings, measure);
    if (hidden > 0) {
      what += fmt::format("; without {} that would be slower and no cheaper",
                          counted(static_cast<std::int64_t>(hidden), "point"));
    }
    if (findings.draw_count() > 0) what += "; whiskers give the " + draws_name(findings);
    XyChart chart{
        .title = "Time saved against cost: " + part_name(measure),
        .x = {.title = fmt::format("cost above the base ({})", findings.cost_unit())},
        .y = {.title = std::string(saved_axis)},
        .series = {{"Pareto front, joined by a line", {}, SeriesStyle::line}, {"other points"}},
        .subtitle = chart_subtitle(findings, what),
        .reference = ChartPoint{.caption = "base: " + findings.base_name()}};
    for (const CostedPoint& it : costed) {
      const std::string name = findings.name(it.point);
      const bool named =
          it.point != findings.base() && (it.on_front || costed.size() <= most_named);
      chart.series[it.on_front ? 0 : 1].points.push_back(
          {it.cost, 100 * it.gain.nominal, name + ": " + gain_with_range(it.gain),
           percent_range(it.gain), named ? name : ""});
    }
    std::erase_if(chart.series, [](const ChartSeries& series) { return series.points.empty(); });
    charts.push_back(to_svg(chart));
  }
  return charts;
}

}  // namespace npusim
