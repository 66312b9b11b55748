// Charts of gains and losses, as SVG text. A loss is striped and outlined, so that it shows in grey
// too. They escape every string that they are given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/value_range.hpp"

namespace npusim {

// In percent, as are the others below.
struct GainBar {
  std::string label;
  std::string detail;  // under the label
  double from = 0;
  double to = 0;
  std::optional<ValueRange> range;  // of `to`
  std::string figure;               // to the right of the chart
  std::string remark;               // under the figure
  bool is_sum = false;
};

// A tornado, or a waterfall if each bar starts where the last one ends. A tornado's losses
// of more than 100% end in an arrow there.
struct GainChart {
  std::string title;
  std::string subtitle;
  std::string axis;
  std::string range_name;  // in the legend
  std::vector<GainBar> bars;
  bool linked = false;
};

struct GainTile {
  std::optional<double> gain;  // 0 stays blank
  std::string text;
  std::string tooltip;
};

struct GainMapRow {
  std::string label;
  std::vector<GainTile> tiles;  // one for each column
  bool is_sum = false;
};

struct GainMap {
  // More would leave no room for their names.
  static constexpr std::size_t most_columns = 8;

  std::string title;
  std::string subtitle;
  std::vector<std::string> columns;
  std::vector<GainMapRow> rows;
  double full_shade = 1;  // the gain or loss that is darkest
};

std::string to_svg(const GainChart& chart);
std::string to_svg(const GainMap& map);

}  // namespace npusim
