// Charts with a labelled row for each item: bars and timelines.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "testbench/report/canvas.hpp"
#include "testbench/report/charts.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {
namespace {

constexpr double max_label_width = 300;
constexpr double label_gap = 10;
constexpr double text_drop = 4;  // from the middle of a row to the baseline of its text

// Draws the axis from 0 to `most`, which leaves `room` pixels on its right, and then each row.
template <class Row>
std::string draw_rows(svg::Canvas& canvas, double top, const std::vector<Row>& rows, double pitch,
                      std::string_view unit, double most, double room, const auto& draw_row) {
  double widest = 0;
  for (const Row& row : rows) widest = std::max(widest, svg::text_width(row.label));
  const double labels_end = svg::margin + std::min(widest, max_label_width);
  const svg::Scale x({}, 0, most, labels_end + label_gap, svg::width - room);
  const double height = svg::draw_x_axis(canvas, x, unit, top, top + pitch * rows.size());
  for (const Row& row : rows) {
    canvas.text(labels_end, top + pitch / 2 + text_drop, svg::shortened(row.label, max_label_width),
                "end");
    draw_row(row, x, top);
    top += pitch;
  }
  return canvas.finish(height);
}

double bar_length(const BarChart& chart, const BarGroup& group) {
  if (chart.stacked) return std::reduce(group.values.begin(), group.values.end());
  return group.values.empty() ? 0 : std::ranges::max(group.values);
}

void draw_bars(svg::Canvas& canvas, const BarChart& chart, const BarGroup& group,
               const svg::Scale& x, double y, double thickness) {
  double start = 0;
  for (std::size_t i = 0; i < group.values.size(); ++i) {
    const double end = start + std::max(group.values[i], 0.0);
    const std::string& name = i < chart.series.size() ? chart.series[i] : group.label;
    canvas.box(x(start), y, x(end) - x(start), thickness - 1, svg::palette(i),
               fmt::format("{}: {} {}", name, format_figure(group.values[i]), chart.unit));
    if (!chart.stacked || i + 1 == group.values.size()) {
      canvas.text(x(end) + 6, y + thickness / 2 + text_drop, format_figure(end));
    }
    if (chart.stacked) {
      start = end;
    } else {
      y += thickness;
    }
  }
}

// Spans closer than a pixel are drawn as one, in a shade that tells how much of it they fill.
void draw_spans(svg::Canvas& canvas, const TimelineRow& row, const svg::Scale& x, double y,
                double thickness) {
  std::vector<TimelineSpan> spans = row.spans;
  std::ranges::sort(spans, {}, &TimelineSpan::start_us);
  for (auto span = spans.begin(); span != spans.end();) {
    const double start = x(span->start_us);
    double end = start;
    double filled = 0;
    for (; span != spans.end() && x(span->start_us) < end + 1; ++span) {
      filled += x(span->end_us) - x(span->start_us);
      end = std::max(end, x(span->end_us));
    }
    const double drawn = std::max(end - start, 0.6);
    canvas.raw(fmt::format(R"(<g opacity="{:.2f}">)", std::clamp(filled / drawn, 0.3, 1.0)));
    canvas.box(start, y, drawn, thickness, svg::palette(row.colour));
    canvas.raw("</g>");
  }
}

void draw_named_spans(svg::Canvas& canvas, const TimelineRow& row, const svg::Scale& x, double y,
                      double thickness) {
  for (const auto& [start_us, end_us, name] : row.spans) {
    const double room = std::max(x(end_us) - x(start_us) - 1, 0.6);
    const std::string label = fmt::format("{} {} us", name, format_figure(end_us - start_us));
    canvas.box(x(start_us), y, room, thickness, svg::palette(row.colour), label);
    if (svg::text_width(label) > room) continue;
    canvas.text(x(start_us) + room / 2, y + thickness / 2 + text_drop, label, "middle", "#fff");
  }
}

void draw_heights(svg::Canvas& canvas, const TimelineRow& row, const svg::Scale& x, double end_us,
                  double bottom, double height) {
  constexpr std::size_t parts = 360;
  const double width = (x(end_us) - x(0)) / parts;
  std::string path = fmt::format("M{:.1f} {:.1f}", x(0), bottom);
  for (const double share : filled_shares(row.spans, end_us, parts)) {
    path += fmt::format("V{:.1f}h{:.3f}", bottom - height * std::min(share, 1.0), width);
  }
  canvas.line(x(0), bottom, x(end_us), bottom, svg::grid);
  canvas.raw(
      fmt::format(R"(<path d="{}V{:.1f}Z" fill="{}"/>)", path, bottom, svg::palette(row.colour)));
}

}  // namespace

std::vector<double> filled_shares(const std::vector<TimelineSpan>& spans, double end_us,
                                  std::size_t parts) {
  std::vector<double> shares(parts);
  const double parts_per_us = static_cast<double>(parts) / end_us;
  for (const TimelineSpan& span : spans) {
    const double from = std::clamp<double>(span.start_us * parts_per_us, 0, parts);
    const double to = span.end_us * parts_per_us;
    for (auto part = static_cast<std::size_t>(from); part < parts && part < to; ++part) {
      shares[part] += std::min(to, part + 1.0) - std::max<double>(from, part);
    }
  }
  return shares;
}

std::string to_svg(const BarChart& chart) {
  svg::Canvas canvas(chart.title);
  std::vector<svg::LegendEntry> entries;
  for (const std::string& name : chart.series)
    entries.push_back({name, svg::palette(entries.size())});
  const double top = canvas.legend(entries);

  double longest = 0;
  for (const BarGroup& group : chart.groups) longest = std::max(longest, bar_length(chart, group));
  const std::size_t bars = chart.stacked ? 1 : std::max<std::size_t>(entries.size(), 1);
  const double thickness = bars > 1 ? 14 : 22;
  const auto draw_group = [&](const BarGroup& group, const svg::Scale& x, double y) {
    draw_bars(canvas, chart, group, x, y + 5, thickness);
  };
  return draw_rows(canvas, top, chart.groups, bars * thickness + 10, chart.unit, longest, 70,
                   draw_group);
}

std::string to_svg(const TimelineChart& chart) {
  const double pitch = chart.by_height ? 34 : 20;
  svg::Canvas canvas(chart.title);
  const auto draw_row = [&](const TimelineRow& row, const svg::Scale& x, double y) {
    if (chart.by_height) {
      draw_heights(canvas, row, x, chart.end_us, y + pitch - 2, pitch - 6);
    } else if (row.spans.empty() || row.spans.front().name.empty()) {
      draw_spans(canvas, row, x, y + 4, pitch - 8);
    } else {
      draw_named_spans(canvas, row, x, y + 1, pitch - 2);
    }
  };
  return draw_rows(canvas, canvas.legend({}), chart.rows, pitch, "us", chart.end_us, 30, draw_row);
}

}  // namespace npusim
