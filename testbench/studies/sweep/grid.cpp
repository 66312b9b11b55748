#include "testbench/studies/sweep/grid.hpp"

#include <utility>

#include "base/error.hpp"

namespace npusim {

SweepGrid::SweepGrid(std::vector<SweepAxis> axes, std::size_t cases, std::size_t draws)
    : axes_(std::move(axes)), cases_(cases), draws_(draws) {
  constexpr std::size_t max_points = 1'000'000;
  constexpr std::size_t max_rows = 20'000'000;
  for (const SweepAxis& axis : axes_) {
    if (points_ <= max_points) points_ *= axis.values.size();
  }
  if (points_ > max_points || cases_ > max_rows || row_count() > max_rows) {
    fail("a sweep may have {} points and {} rows, and this one has more", max_points, max_rows);
  }
}

std::size_t SweepGrid::stride(std::size_t axis) const {
  std::size_t points = 1;
  while (++axis < axes_.size()) points *= axes_[axis].values.size();
  return points;
}

std::vector<std::size_t> SweepGrid::choices(std::size_t point) const {
  std::vector<std::size_t> chosen(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    chosen[axis] = point % axes_[axis].values.size();
    point /= axes_[axis].values.size();
  }
  return chosen;
}

std::string SweepGrid::describe(std::size_t point) const {
  const std::vector<std::size_t> chosen = choices(point);
  std::string text;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    text += (i == 0 ? "" : " ") + axes_[i].key + "=" + axes_[i].values[chosen[i]];
  }
  return text;
}

}  // namespace npusim
