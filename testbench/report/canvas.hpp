// What all charts draw with: an SVG under construction, and scales with round ticks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testbench/report/charts.hpp"

namespace npusim::svg {

inline constexpr double width = 920;
inline constexpr double margin = 16;
inline constexpr std::string_view ink = "#1f2933";
inline constexpr std::string_view faint_ink = "#616e7c";
inline constexpr std::string_view grid = "#e4e7eb";

std::string_view palette(std::size_t index);

// A generous estimate, as the viewer picks the font.
double text_width(std::string_view text);
// Cuts the middle out of a text that is wider than `pixels`.
std::string shortened(std::string_view text, double pixels);

struct LegendEntry {
  std::string name;
  std::string_view colour;
  std::string_view dashes;  // empty for a swatch
  bool striped = false;
};

class Canvas {
 public:
  explicit Canvas(std::string_view title, std::string_view subtitle = "");

  // Draws under the title. Returns the y from which the chart is free to draw.
  double legend(const std::vector<LegendEntry>& entries);

  // The anchor is SVG's: "start", "middle" or "end".
  void text(double x, double y, std::string_view content, std::string_view anchor = "start",
            std::string_view colour = ink);
  void line(double x1, double y1, double x2, double y2, std::string_view colour,
            std::string_view dashes = "none");
  void box(double x, double y, double box_width, double height, std::string_view colour,
           std::string_view tooltip = "");
  void outline(double x, double y, double box_width, double height, std::string_view colour);
  void striped_box(double x, double y, double box_width, double height, std::string_view colour);
  // Markup that is escaped already.
  void raw(std::string_view markup) { body_ += markup; }

  std::string finish(double height) const;

 private:
  std::string title_;
  std::string body_;
  double below_titles_ = 40;
};

struct Tick {
  double value = 0;
  std::string label;
};

// Maps values to pixels. It widens the range to round numbers; a linear one includes 0.
class Scale {
 public:
  Scale(const ChartAxis& axis, double least, double most, double from_pixel, double to_pixel);

  double operator()(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void fit_marks(const std::vector<double>& marks);
  void fit_linear(double least, double most);
  void fit_decades(double least, double most);
  void fit_bytes(double least, double most);

  bool log_;
  double from_pixel_, to_pixel_;
  double low_ = 0, high_ = 1;  // logarithms, on a log scale
  std::vector<Tick> ticks_;
};

// Grid lines from `top` to `bottom`, with their labels and the title below. Returns the y below.
double draw_x_axis(Canvas& canvas, const Scale& scale, std::string_view title, double top,
                   double bottom);

}  // namespace npusim::svg
