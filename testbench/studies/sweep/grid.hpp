// The points of a sweep: every combination of its axes' values.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace npusim {

struct SweepAxis {
  std::string key;  // a chip parameter, or one of variable_keys()
  std::vector<std::string> values;

  // The field of a row that holds the value; "chip" is the result's own.
  std::string field() const { return key == "chip" ? "base_chip" : key; }
};

// A point is one value for each axis; the last axis changes fastest. A row is one case at one
// point, and rows are numbered point by point.
class SweepGrid {
 public:
  // Throws if there would be too many points or rows.
  SweepGrid(std::vector<SweepAxis> axes, std::size_t cases);

  const std::vector<SweepAxis>& axes() const { return axes_; }
  std::size_t point_count() const { return points_; }
  std::size_t case_count() const { return cases_; }
  std::size_t row_count() const { return points_ * cases_; }

  // How far apart two points lie that differ by one value of this axis.
  std::size_t stride(std::size_t axis) const;
  // For each axis, the index of the point's value.
  std::vector<std::size_t> choices(std::size_t point) const;
  // "ub.kib=96 planner=cann".
  std::string describe(std::size_t point) const;

 private:
  std::vector<SweepAxis> axes_;
  std::size_t cases_;
  std::size_t points_ = 1;
};

}  // namespace npusim
