// Scatter and line charts.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "testbench/report/canvas.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {
namespace {

constexpr double plot_left = 76;
constexpr double plot_right = svg::width - 36;

struct Extent {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  bool empty() const { return least > most; }
};

bool can_show(const XyChart& chart, const ChartPoint& point) {
  return std::isfinite(point.x) && std::isfinite(point.y) && (!chart.x.log || point.x > 0) &&
         (!chart.y.log || point.y > 0);
}

// Limits stretch the y axis upwards, but only where there is data.
std::pair<Extent, Extent> extents(const XyChart& chart) {
  Extent x;
  Extent y;
  for (const bool limits : {false, true}) {
    for (const ChartSeries& series : chart.series) {
      if ((series.style == SeriesStyle::limit) != limits) continue;
      for (const ChartPoint& point : series.points) {
        if (!can_show(chart, point)) continue;
        if (!limits) x.include(point.x);
        if (point.range) {
          y.include(point.range->least);
          y.include(point.range->most);
        }
        if (!limits ||
            (!chart.same_range && point.x >= x.least && point.x <= x.most && point.y > y.most)) {
          y.include(point.y);
        }
      }
    }
  }
  if (chart.reference) {
    x.include(chart.reference->x);
    y.include(chart.reference->y);
  }
  if (x.empty()) x = y = {1, 10};
  if (chart.same_range) x = y = {std::min(x.least, y.least), std::max(x.most, y.most)};
  return {x, y};
}

// How each series is drawn. Limits differ by their dashes, the others by colour.
std::vector<svg::LegendEntry> looks(const XyChart& chart) {
  constexpr std::array<std::string_view, 4> dashes{"8 4", "2 3", "10 3 2 3", "16 3"};
  std::vector<svg::LegendEntry> entries;
  std::size_t limits = 0;
  for (const ChartSeries& series : chart.series) {
    if (series.style == SeriesStyle::limit) {
      entries.push_back({series.name, svg::faint_ink, dashes.at(limits++ % dashes.size())});
    } else {
      entries.push_back({series.name, svg::palette(entries.size() - limits),
                         series.style == SeriesStyle::dashed ? "6 4" : ""});
    }
  }
  return entries;
}

std::string series_markup(const XyChart& chart, const ChartSeries& series,
                          const svg::LegendEntry& look, const svg::Scale& x, const svg::Scale& y) {
  std::string corners;
  std::string markers;
  for (const ChartPoint& point : series.points) {
    if (!can_show(chart, point)) continue;
    corners += fmt::format("{:.1f},{:.1f} ", x(point.x), y(point.y));
    markers += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
                           x(point.x), y(point.y), escape_markup(point.label));
    if (!point.range) continue;
    markers += fmt::format(R"(<path d="M{:.1f} {:.1f}h8m-4 0V{:.1f}m-4 0h8" fill="none"/>)",
                           x(point.x) - 4, y(point.range->least), y(point.range->most));
  }
  const bool limit = series.style == SeriesStyle::limit;
  std::string markup;
  if (series.style != SeriesStyle::markers) {
    markup = fmt::format(
        R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"/>)",
        corners, look.colour, limit ? 1.2 : 2, look.dashes.empty() ? "none" : look.dashes);
  }
  if (!limit) {
    markup += fmt::format(R"(<g fill="{0}" fill-opacity="0.55" stroke="{0}">{1}</g>)", look.colour,
                          markers);
  }
  return markup;
}

// Each takes the nearest place that covers no point and no earlier one, and a line joins the two.
void draw_captions(svg::Canvas& canvas, const XyChart& chart, const svg::Scale& x,
                   const svg::Scale& y) {
  constexpr double height = 13;
  struct Taken {
    double left, right, baseline;
  };
  std::vector<Taken> taken;
  const auto keep_clear = [&](const ChartPoint& point) {
    if (can_show(chart, point)) taken.push_back({x(point.x) - 7, x(point.x) + 7, y(point.y) + 4});
  };
  if (chart.reference) keep_clear(*chart.reference);
  for (const ChartSeries& series : chart.series) std::ranges::for_each(series.points, keep_clear);
  const auto draw = [&](const ChartPoint& point) {
    if (point.caption.empty() || !can_show(chart, point)) return;
    const std::string caption = svg::shortened(point.caption, svg::width / 2.5);
    const double length = svg::text_width(caption);
    for (const double rise : {10.0, -18.0, 24.0, -32.0, 38.0, -46.0}) {
      for (const bool before : {false, true}) {
        const double left = x(point.x) + (before ? -12 - length : 12);
        const Taken place{left, left + length, y(point.y) - rise};
        const auto covers = [&](const Taken& other) {
          return place.left < other.right && other.left < place.right &&
                 std::abs(place.baseline - other.baseline) < height;
        };
        if (left < plot_left || place.right > svg::width || std::ranges::any_of(taken, covers))
          continue;
        taken.push_back(place);
        canvas.line(x(point.x), y(point.y), before ? place.right : left, place.baseline - 4,
                    svg::faint_ink);
        // A line through the text would hide a minus sign.
        canvas.raw(R"(<g opacity="0.8">)");
        canvas.box(left - 1, place.baseline - height + 2, length + 2, height, "#fff");
        canvas.raw("</g>");
        return canvas.text(before ? place.right : left, place.baseline, caption,
                           before ? "end" : "start");
      }
    }
  };
  if (chart.reference) draw(*chart.reference);
  for (const ChartSeries& series : chart.series) std::ranges::for_each(series.points, draw);
}

}  // namespace

std::string to_svg(const XyChart& chart) {
  svg::Canvas canvas(chart.title, chart.subtitle);
  const std::vector<svg::LegendEntry> entries = looks(chart);
  std::vector<svg::LegendEntry> named = entries;
  std::erase_if(named, [](const svg::LegendEntry& entry) { return entry.name.empty(); });
  const double top = canvas.legend(named) + 6;
  const double bottom = top + (chart.same_range ? 520 : 340);

  const auto [x_extent, y_extent] = extents(chart);
  const svg::Scale x(chart.x, x_extent.least, x_extent.most, plot_left, plot_right);
  const svg::Scale y(chart.y, y_extent.least, y_extent.most, bottom, top);
  const double height = svg::draw_x_axis(canvas, x, chart.x.title, top, bottom);
  for (const auto& [value, label] : y.ticks()) {
    canvas.line(plot_left, y(value), plot_right, y(value), svg::grid);
    canvas.text(plot_left - 8, y(value) + 4, label, "end", svg::faint_ink);
  }
  canvas.raw(
      fmt::format(R"svg(<g transform="translate(20 {:.1f}) rotate(-90)">)svg", (top + bottom) / 2));
  canvas.text(0, 0, chart.y.title, "middle", svg::faint_ink);
  canvas.raw("</g>");

  if (chart.reference) {
    const double across = x(chart.reference->x);
    const double down = y(chart.reference->y);
    canvas.line(across, top, across, bottom, svg::faint_ink, "2 3");
    canvas.line(plot_left, down, plot_right, down, svg::faint_ink);
    canvas.raw(fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="7" fill="#fff" stroke="{}" stroke-width="2"/>)",
        across, down, svg::ink));
  }

  // An inner picture clips without an id, which would have to be unique in the page.
  constexpr double bleed = 5;
  canvas.raw(
      fmt::format(R"(<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">)",
                  plot_left - bleed, top - bleed, plot_right - plot_left + 2 * bleed,
                  bottom - top + 2 * bleed));
  for (std::size_t i = 0; i < entries.size(); ++i) {
    canvas.raw(series_markup(chart, chart.series[i], entries[i], x, y));
  }
  canvas.raw("</svg>");
  draw_captions(canvas, chart, x, y);
  return canvas.finish(height);
}

}  // namespace npusim
