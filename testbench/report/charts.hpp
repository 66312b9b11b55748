// Charts as SVG text, which can go into a page or be saved as a file of its own.
// They escape every string that they are given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/value_range.hpp"

namespace npusim {

struct ChartAxis {
  std::string title;                    // with its unit
  bool log = false;                     // points that are not above 0 are then left out
  bool bytes = false;                   // ticks are powers of two, written as "4 KiB"; needs `log`
  std::vector<std::string> categories;  // if not empty, the labels of 0, 1, 2 and so on
  std::vector<double> marks;            // if not empty, the ticks, rising; they span the axis
};

struct ChartPoint {
  double x = 0;
  double y = 0;
  std::string label;                // shown when the pointer rests on it
  std::optional<ValueRange> range;  // of y
  std::string caption;              // written beside it, where there is room
};

enum class SeriesStyle : std::uint8_t {
  markers,
  line,    // with markers
  dashed,  // likewise
  limit,   // a grey dashed line, clipped to the range of the other series
};

struct ChartSeries {
  std::string name;  // empty keeps it out of the legend
  std::vector<ChartPoint> points;
  SeriesStyle style = SeriesStyle::markers;
};

struct XyChart {
  std::string title;
  ChartAxis x, y;
  std::vector<ChartSeries> series;
  bool same_range = false;  // both axes span the same values, as for predicted against measured
  std::string subtitle;
  std::optional<ChartPoint> reference;  // ringed, with its caption and a line through it each way
};

struct BarGroup {
  std::string label;
  std::vector<double> values;  // one for each series; none below 0
};

// Horizontal bars.
struct BarChart {
  std::string title;
  std::string unit;
  std::vector<std::string> series;  // empty for one series that needs no name
  std::vector<BarGroup> groups;
  bool stacked = false;
};

struct TimelineSpan {
  double start_us = 0;
  double end_us = 0;
  std::string name;  // written on it; all spans of a row have one, or none has
};

struct TimelineRow {
  std::string label;
  std::size_t colour = 0;  // an index into the palette
  std::vector<TimelineSpan> spans;
};

struct TimelineChart {
  std::string title;
  double end_us = 0;
  std::vector<TimelineRow> rows;
  bool by_height = false;  // for thousands of spans: draws how much of each moment they fill
};

// For each of `parts` equal stretches from 0 to `end_us`, the share that the spans fill.
std::vector<double> filled_shares(const std::vector<TimelineSpan>& spans, double end_us,
                                  std::size_t parts);

std::string to_svg(const XyChart& chart);
std::string to_svg(const BarChart& chart);
std::string to_svg(const TimelineChart& chart);

}  // namespace npusim
