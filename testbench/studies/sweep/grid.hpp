// The points of a sweep, and the numbers of its rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/studies/sweep/axis.hpp"

namespace npusim {

// In all but a crossed sweep, point 0 is the base chip, where no axis is moved.
enum class SweepDesign : std::uint8_t {
  crossed,        // every combination of the values; the last axis changes fastest
  one_at_a_time,  // each value of each axis alone
  towards,        // each axis has one value, and point N moves the first N axes
};

constexpr std::string_view name_of(SweepDesign value) {
  switch (value) {
    case SweepDesign::crossed: return "crossed";
    case SweepDesign::one_at_a_time: return "one-at-a-time";
    case SweepDesign::towards: return "towards";
  }
  return "";
}

// An axis at one of its values.
struct AxisMove {
  std::size_t axis = 0;
  std::size_t value = 0;

  bool operator==(const AxisMove&) const = default;
};

// A row is one case at one point in one draw. Rows are numbered draw by draw from the nominal one,
// 0, then point by point, so more draws only add rows at the end.
class SweepGrid {
 public:
  // Throws if there would be too many points or rows.
  SweepGrid(std::vector<SweepAxis> axes, std::size_t cases, std::size_t draws = 0,
            SweepDesign design = SweepDesign::crossed);

  const std::vector<SweepAxis>& axes() const { return axes_; }
  SweepDesign design() const { return design_; }
  bool crossed() const { return design_ == SweepDesign::crossed; }
  bool walks() const { return design_ == SweepDesign::towards; }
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

  // Those of all axes, each once.
  std::vector<std::string> keys() const;

  // In the order of the axes.
  std::vector<AxisMove> moves(std::size_t point) const;
  // The reverse. Unless the sweep is crossed, the last move tells the point.
  std::size_t point_of(const std::vector<AxisMove>& moves) const;
  // The point that has each axis's own value, or else its first.
  std::size_t base_point() const;

  const std::string& value(const AxisMove& move) const {
    return axes_[move.axis].values[move.value];
  }
  // "ub.kib=96 planner=cann".
  std::string describe(const std::vector<AxisMove>& moves) const;

 private:
  std::vector<SweepAxis> axes_;
  SweepDesign design_;
  std::size_t cases_;
  std::size_t draws_;
  std::size_t points_ = 1;
};

}  // namespace npusim
