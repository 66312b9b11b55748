#include "testbench/report/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.hpp"
#include "base/units.hpp"
#include "testbench/report/markup.hpp"

namespace npusim::svg {
namespace {

constexpr double character_width = 6.8;
constexpr double line_height = 20;

std::string tick_label(double value) {
  return std::abs(value) >= 1000 ? format_figure(value) : fmt::format("{:.6g}", value);
}

std::string bytes_label(std::int64_t bytes) {
  std::string label = format_bytes(bytes);
  const std::size_t zero = label.find(".0 ");
  return zero == std::string::npos ? label : label.erase(zero, 2);
}

}  // namespace

// After Okabe and Ito, whose colours stay apart for colour-blind readers.
std::string_view palette(std::size_t index) {
  constexpr std::array<std::string_view, 9> colours{"#0072b2", "#e69f00", "#009e73",
                                                    "#d55e00", "#cc79a7", "#56b4e9",
                                                    "#52606d", "#b8a600", "#7048a8"};
  return colours.at(index % colours.size());
}

double text_width(std::string_view text) { return character_width * display_width(text); }

std::string shortened(std::string_view text, double pixels) {
  std::string shown = printable(text);
  if (text_width(shown) <= pixels) return shown;
  const auto half = static_cast<std::size_t>(std::max(pixels / character_width - 1, 0.0) / 2);
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  std::size_t head = half;
  std::size_t tail = shown.size() - half;
  while (head > 0 && !starts_character(shown[head])) --head;
  while (tail < shown.size() && !starts_character(shown[tail])) ++tail;
  return shown.substr(0, head) + "…" + shown.substr(tail);
}

Canvas::Canvas(std::string_view title, std::string_view subtitle) : title_(escape_markup(title)) {
  body_ = fmt::format(R"(<text x="{}" y="26" font-size="14" font-weight="600" fill="{}">{}</text>)",
                      margin, ink, escape_markup(shortened(title, width * 0.65)));
  if (subtitle.empty()) return;
  constexpr double room = width - 2 * margin;
  for (const std::string& line : wrap_words(subtitle, room / character_width)) {
    text(margin, below_titles_ + 4, shortened(line, room), "start", faint_ink);
    below_titles_ += 16;
  }
}

double Canvas::legend(const std::vector<LegendEntry>& entries) {
  double x = margin;
  double y = below_titles_;
  if (entries.empty()) return y;
  for (const auto& [name, colour, dashes, striped] : entries) {
    const std::string shown = shortened(name, width / 2);
    const double key_width = dashes.empty() ? 11 : 24;
    const double entry_width = key_width + text_width(shown) + 18;
    if (x + entry_width > width) {
      x = margin;
      y += line_height;
    }
    if (striped) {
      striped_box(x, y, key_width, key_width, colour);
    } else if (dashes.empty()) {
      box(x, y, key_width, key_width, colour);
    } else {
      line(x, y + 6, x + key_width, y + 6, colour, dashes);
    }
    text(x + key_width + 5, y + 10, shown);
    x += entry_width;
  }
  return y + line_height + 6;
}

void Canvas::text(double x, double y, std::string_view content, std::string_view anchor,
                  std::string_view colour) {
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)", x, y,
                       anchor, colour, escape_markup(content));
}

void Canvas::line(double x1, double y1, double x2, double y2, std::string_view colour,
                  std::string_view dashes) {
  body_ +=
      fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-dasharray="{}"/>)",
                  x1, y1, x2, y2, colour, dashes);
}

void Canvas::box(double x, double y, double box_width, double height, std::string_view colour,
                 std::string_view tooltip) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.2f}" height="{:.1f}" fill="{}")", x,
                       y, box_width, height, colour);
  body_ += tooltip.empty() ? "/>" : ">" + element("title", tooltip) + "</rect>";
}

void Canvas::outline(double x, double y, double box_width, double height, std::string_view colour) {
  body_ +=
      fmt::format(R"(<path d="M{:.1f} {:.1f}h{:.2f}v{:.1f}h{:.2f}Z" fill="none" stroke="{}"/>)", x,
                  y, box_width, height, -box_width, colour);
}

// The stripes are the dashes of a thick line, since a pattern needs an id that is unique in a page.
void Canvas::striped_box(double x, double y, double box_width, double height,
                         std::string_view colour) {
  box(x, y, box_width, height, "#fff");
  body_ += fmt::format(R"(<g stroke-width="{:.1f}">)", height);
  line(x, y + height / 2, x + box_width, y + height / 2, colour, "2 2");
  body_ += "</g>";
  outline(x, y, box_width, height, colour);
}

std::string Canvas::finish(double height) const {
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" )"
                     R"(viewBox="0 0 {0} {1:.0f}" role="img" aria-label="{2}" font-size="12" )"
                     R"(font-family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif">)"
                     R"(<rect width="100%" height="100%" fill="#fff"/>{3}</svg>)"
                     "\n",
                     width, height, title_, body_);
}

Scale::Scale(const ChartAxis& axis, double least, double most, double from_pixel, double to_pixel)
    : log_(axis.log && axis.categories.empty()), from_pixel_(from_pixel), to_pixel_(to_pixel) {
  if (!axis.categories.empty()) {
    const auto count = static_cast<double>(axis.categories.size());
    low_ = -0.5;
    high_ = count - 0.5;
    for (const std::string& name : axis.categories) {
      ticks_.push_back({static_cast<double>(ticks_.size()),
                        shortened(name, std::abs(to_pixel - from_pixel) / count)});
    }
  } else if (!axis.marks.empty()) {
    fit_marks(axis.marks);
  } else if (!log_) {
    fit_linear(std::min(least, 0.0), std::max(most, 0.0));
  } else if (axis.bytes) {
    fit_bytes(least, most);
  } else {
    fit_decades(least, most);
  }
}

double Scale::operator()(double value) const {
  const double share = ((log_ ? std::log2(value) : value) - low_) / (high_ - low_);
  return from_pixel_ + share * (to_pixel_ - from_pixel_);
}

void Scale::fit_marks(const std::vector<double>& marks) {
  const auto place = [&](double value) { return log_ ? std::log2(value) : value; };
  const double span = place(marks.back()) - place(marks.front());
  const double border = span > 0 ? span / 12 : 1;
  low_ = place(marks.front()) - border;
  high_ = place(marks.back()) + border;
  for (const double mark : marks) {
    const std::string label = fmt::format("{}", mark);
    if (ticks_.empty() || (*this)(mark) - (*this)(ticks_.back().value) > text_width(label) + 8)
      ticks_.push_back({mark, label});
  }
}

void Scale::fit_linear(double least, double most) {
  const double rough = (most > least ? most - least : 1) / 8;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
  const int first = static_cast<int>(std::floor(least / step));
  const int last = std::max(static_cast<int>(std::ceil(most / step)), first + 1);
  low_ = first * step;
  high_ = last * step;
  for (int i = first; i <= last; ++i) ticks_.push_back({i * step, tick_label(i * step)});
}

void Scale::fit_decades(double least, double most) {
  const int first = static_cast<int>(std::floor(std::log10(least))) - 1;
  const int last = static_cast<int>(std::ceil(std::log10(most))) + 1;
  const std::vector<double> steps =
      most / least > 3000 ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0};
  for (int decade = first; decade <= last; ++decade) {
    for (const double step : steps) {
      const double value = step * std::pow(10, decade);
      if (value <= least) ticks_.clear();
      if (ticks_.size() < 2 || ticks_.back().value < most)
        ticks_.push_back({value, tick_label(value)});
    }
  }
  low_ = std::log2(ticks_.front().value);
  high_ = std::log2(ticks_.back().value);
}

void Scale::fit_bytes(double least, double most) {
  low_ = std::max(std::ceil(std::log2(least)) - 1, 0.0);
  high_ = std::clamp(std::floor(std::log2(most)) + 1, low_ + 1, 62.0);
  const int step = static_cast<int>(std::ceil((high_ - low_) / 11));
  for (int power = static_cast<int>(low_); power <= high_; ++power) {
    const std::int64_t bytes = std::int64_t{1} << power;
    if (power % step == 0) ticks_.push_back({static_cast<double>(bytes), bytes_label(bytes)});
  }
}

double draw_x_axis(Canvas& canvas, const Scale& scale, std::string_view title, double top,
                   double bottom) {
  for (const auto& [value, label] : scale.ticks()) {
    canvas.line(scale(value), top, scale(value), bottom, grid);
    canvas.text(scale(value), bottom + 16, label, "middle", faint_ink);
  }
  const double middle =
      (scale(scale.ticks().front().value) + scale(scale.ticks().back().value)) / 2;
  canvas.text(middle, bottom + 35, shortened(title, width / 2), "middle", faint_ink);
  return bottom + 48;
}

}  // namespace npusim::svg
