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
// point in one draw. Rows are numbered draw by draw from the nominal one, 0, then point by point,
// so more draws only add rows at the end.
class SweepGrid {
 public:
  // Throws if there would be too many points or rows.
  SweepGrid(std::vector<SweepAxis> axes, std::size_t cases, std::size_t draws = 0);

  const std::vector<SweepAxis>& axes() const { return axes_; }
  std::size_t point_count() const { return points_; }
  std::size_t case_count() const { return cases_; }
  std::size_t draw_count() const { return draws_; }  // besides the nominal run
  std::size_t rows_per_draw() const { return points_ * cases_; }
  std::size_t row_count() const { return (draws_ + 1) * rows_per_draw(); }

  struct Place {
    std::size_t draw, point, item;
  };
  Place place_of(std::size_t row) const {
    return {row / rows_per_draw(), row / cases_ % points_, row % cases_};
  }
  std::size_t row_at(const Place& place) const {
    return (place.draw * points_ + place.point) * cases_ + place.item;
  }

  // How far apart two points lie that differ by one value of this axis.
  std::size_t stride(std::size_t axis) const;
  // For each axis, the index of the point's value.
  std::vector<std::size_t> choices(std::size_t point) const;
  // "ub.kib=96 planner=cann".
  std::string describe(std::size_t point) const;

 private:
  std::vector<SweepAxis> axes_;
  std::size_t cases_;
  std::size_t draws_;
  std::size_t points_ = 1;
};

}  // namespace npusim
