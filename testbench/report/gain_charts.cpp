#include "testbench/report/gain_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "testbench/report/canvas.hpp"
#include "testbench/report/markup.hpp"

namespace npusim {
namespace {

constexpr std::string_view gain_colour = "#0072b2";
constexpr std::string_view loss_colour = "#d55e00";
constexpr double widest_label = 320;
constexpr double bold_stretch = 1.22;
constexpr double gutter = 12;
constexpr double text_pitch = 14;

double widest_of(const std::vector<GainBar>& bars, std::string GainBar::* first,
                 std::string GainBar::* second) {
  double widest = 0;
  for (const GainBar& bar : bars)
    widest = std::max(
        {widest, bold_stretch * svg::text_width(bar.*first), svg::text_width(bar.*second)});
  return std::min(widest, widest_label);
}

void draw_bold(svg::Canvas& canvas, double x, double y, std::string_view text,
               std::string_view anchor, std::string_view colour = svg::ink) {
  canvas.raw(R"(<g font-weight="600">)");
  canvas.text(x, y, text, anchor, colour);
  canvas.raw("</g>");
}

void draw_two_lines(svg::Canvas& canvas, double x, double middle, const std::string& first,
                    const std::string& second, std::string_view anchor) {
  const double y = middle + 4 - (second.empty() ? 0 : text_pitch / 2);
  draw_bold(canvas, x, y, svg::shortened(first, widest_label / bold_stretch), anchor);
  if (second.empty()) return;
  canvas.text(x, y + text_pitch, svg::shortened(second, widest_label), anchor, svg::faint_ink);
}

void draw_gain_bar(svg::Canvas& canvas, GainBar bar, const svg::Scale& x, double middle,
                   double least) {
  constexpr double thickness = 22;
  const bool cut = bar.to < least;
  bar.to = std::max(bar.to, least);
  const double left = std::min(x(bar.from), x(bar.to));
  const double length = std::abs(x(bar.to) - x(bar.from));
  const double top = middle - thickness / 2;
  if (bar.to < bar.from) {
    canvas.striped_box(left, top, length, thickness, loss_colour);
  } else {
    canvas.box(left, top, length, thickness, bar.is_sum ? svg::faint_ink : gain_colour);
  }
  if (cut) {
    canvas.raw(fmt::format(R"(<path d="M{:.1f} {:.1f}v{}l-10 -{}Z" fill="{}"/>)", left, top - 4,
                           thickness + 8, thickness / 2 + 4, loss_colour));
  }
  if (!bar.range || cut) return;
  // A white edge keeps it in sight on a dark bar.
  const std::string whisker = fmt::format("M{0:.1f} {2:.1f}v10m0 -5H{1:.1f}m0 -5v10",
                                          x(bar.range->least), x(bar.range->most), middle - 5);
  canvas.raw(fmt::format(R"(<g fill="none"><path d="{0}" stroke="#fff" stroke-width="4"/>)"
                         R"(<path d="{0}" stroke="{1}" stroke-width="1.6"/></g>)",
                         whisker, svg::ink));
}

// Breaks a name such as "dma.outstanding_requests=64" after its punctuation.
std::vector<std::string> heading_lines(std::string_view text, double pixels) {
  constexpr std::size_t most_lines = 6;
  std::vector<std::string> lines{""};
  while (!text.empty()) {
    const std::string word(text.substr(0, std::min(text.find_first_of(" ._+="), text.size()) + 1));
    text.remove_prefix(word.size());
    const bool fits = svg::text_width(lines.back() + word) <= pixels;
    if (!fits && !lines.back().empty() && lines.size() < most_lines) lines.emplace_back();
    lines.back() += word;
  }
  for (std::string& line : lines) line = svg::shortened(line, pixels);
  return lines;
}

void draw_tile(svg::Canvas& canvas, const GainTile& tile, double full_shade, double x, double y,
               double tile_width, double height) {
  const double gain = tile.gain.value_or(0);
  // Light enough for dark text, even at its darkest.
  const double shade = 0.1 + 0.5 * std::min(std::abs(gain) / full_shade, 1.0);
  canvas.raw("<g>" + element("title", tile.tooltip));
  canvas.raw(fmt::format(R"(<g opacity="{:.2f}">)", gain == 0 ? 0.4 : shade));
  canvas.box(x, y, tile_width, height,
             gain == 0  ? svg::grid
             : gain > 0 ? gain_colour
                        : loss_colour);
  canvas.raw("</g>");
  const double middle = x + tile_width / 2;
  if (gain < 0) {
    canvas.striped_box(x, y, 14, height, loss_colour);
    canvas.outline(x, y, tile_width, height, loss_colour);
    draw_bold(canvas, middle, y + height / 2 + 4, tile.text, "middle");
  } else {
    canvas.text(middle, y + height / 2 + 4, tile.text, "middle",
                gain == 0 ? svg::faint_ink : svg::ink);
  }
  canvas.raw("</g>");
}

}  // namespace

std::string to_svg(const GainChart& chart) {
  constexpr double pitch = 38;
  svg::Canvas canvas(chart.title, chart.subtitle);
  std::vector<svg::LegendEntry> legend{{"faster", gain_colour},
                                       {.name = "slower", .colour = loss_colour, .striped = true}};
  ValueRange extent;
  for (const GainBar& bar : chart.bars) {
    const ValueRange range = bar.range.value_or(ValueRange());
    for (const double value : {bar.from, bar.to, range.least, range.most}) extent.include(value);
  }
  // No gain can pass 100%, so a far greater loss would leave the others no room.
  const bool cuts = !chart.linked && extent.most > 0 && extent.least < -100;
  if (cuts) {
    extent.least = -100;
    for (const GainBar& bar : chart.bars) {
      if (bar.to >= -100 && bar.range) extent.include(bar.range->least);
    }
  }
  if (std::ranges::any_of(chart.bars, [](const GainBar& bar) { return bar.range.has_value(); }))
    legend.push_back({chart.range_name, svg::ink, "none"});
  const double top = canvas.legend(legend);
  const double bottom = top + pitch * chart.bars.size();
  const double labels_end = svg::margin + widest_of(chart.bars, &GainBar::label, &GainBar::detail);
  const double figures_start =
      svg::width - svg::margin - widest_of(chart.bars, &GainBar::figure, &GainBar::remark);
  // An axis of less than a percent would make a tie look like a win.
  const svg::Scale x({}, extent.least, std::max(extent.most, 1.0),
                     labels_end + (cuts ? 2 : 1) * gutter, figures_start - gutter);
  const double height = svg::draw_x_axis(canvas, x, chart.axis, top, bottom);
  canvas.line(x(0), top, x(0), bottom, svg::ink);
  double middle = top + pitch / 2;
  for (const GainBar& bar : chart.bars) {
    if (chart.linked && &bar != &chart.bars.back())
      canvas.line(x(bar.to), middle, x(bar.to), middle + pitch, svg::faint_ink, "2 2");
    draw_two_lines(canvas, labels_end, middle, bar.label, bar.detail, "end");
    draw_gain_bar(canvas, bar, x, middle, cuts ? -100 : extent.least);
    draw_two_lines(canvas, figures_start, middle, bar.figure, bar.remark, "start");
    middle += pitch;
  }
  return canvas.finish(height);
}

std::string to_svg(const GainMap& map) {
  constexpr double pitch = 26;
  constexpr double widest_tile = 190;
  constexpr double widest_row_label = 240;
  svg::Canvas canvas(map.title, map.subtitle);
  double y = canvas.legend({{"faster", gain_colour},
                            {.name = "slower", .colour = loss_colour, .striped = true},
                            {"a tie, or no result (-)", svg::grid}});
  double widest = 0;
  for (const GainMapRow& row : map.rows)
    widest = std::max(widest, (row.is_sum ? bold_stretch : 1) * svg::text_width(row.label));
  const double labels_end = svg::margin + std::min(widest, widest_row_label);
  const double left = labels_end + gutter;
  const double step = std::min((svg::width - svg::margin - left) / map.columns.size(), widest_tile);

  std::vector<std::vector<std::string>> headings;
  std::size_t tallest = 0;
  for (const std::string& column : map.columns)
    tallest = std::max(tallest, headings.emplace_back(heading_lines(column, 0.88 * step)).size());
  y += text_pitch * tallest;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    double line_y = y - text_pitch * headings[column].size();
    for (const std::string& line : headings[column])
      canvas.text(left + step * (column + 0.5), line_y += text_pitch, line, "middle");
  }
  y += 8;
  for (const GainMapRow& row : map.rows) {
    const std::string label = svg::shortened(row.label, widest_row_label);
    if (row.is_sum) {
      y += 8;
      draw_bold(canvas, labels_end, y + pitch / 2 + 3, label, "end");
    } else {
      canvas.text(labels_end, y + pitch / 2 + 3, label, "end");
    }
    for (std::size_t column = 0; column < row.tiles.size(); ++column)
      draw_tile(canvas, row.tiles[column], map.full_shade, left + step * column, y, step - 3,
                pitch - 3);
    y += pitch;
  }
  return canvas.finish(y + svg::margin);
}

}  // namespace npusim
