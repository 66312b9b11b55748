#include "testbench/studies/sweep/grid.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace npusim {

SweepGrid::SweepGrid(std::vector<SweepAxis> axes, std::size_t cases, std::size_t draws,
                     SweepDesign design)
    : axes_(std::move(axes)), design_(design), cases_(cases), draws_(draws) {
  constexpr std::size_t max_points = 1'000'000;
  constexpr std::size_t max_rows = 20'000'000;
  for (const SweepAxis& axis : axes_) {
    if (points_ > max_points) break;
    points_ = crossed() ? points_ * axis.values.size() : points_ + axis.values.size();
  }
  if (points_ > max_points || cases_ > max_rows || row_count() > max_rows) {
    fail("a sweep may have {} points and {} rows, and this one has more", max_points, max_rows);
  }
}

std::vector<std::string> SweepGrid::keys() const {
  std::vector<std::string> all;
  for (const SweepAxis& axis : axes_) {
    for (const std::string& key : axis.keys()) {
      if (std::ranges::count(all, key) == 0) all.push_back(key);
    }
  }
  return all;
}

std::vector<AxisMove> SweepGrid::moves(std::size_t point) const {
  std::vector<AxisMove> moved;
  if (crossed()) {
    moved.resize(axes_.size());
    for (std::size_t axis = axes_.size(); axis-- > 0; point /= axes_[axis].values.size()) {
      moved[axis] = {axis, point % axes_[axis].values.size()};
    }
    return moved;
  }
  for (std::size_t axis = 0; point > 0; ++axis) {
    const std::size_t passed = std::min(point, axes_[axis].values.size());
    point -= passed;
    if (point == 0 || walks()) moved.push_back({axis, passed - 1});
  }
  return moved;
}

std::size_t SweepGrid::point_of(const std::vector<AxisMove>& moves) const {
  std::size_t point = 0;
  if (crossed()) {
    for (const auto& [axis, value] : moves) point = point * axes_[axis].values.size() + value;
  } else if (!moves.empty()) {
    for (std::size_t axis = 0; axis < moves.back().axis; ++axis) point += axes_[axis].values.size();
    point += moves.back().value + 1;
  }
  return point;
}

std::size_t SweepGrid::base_point() const {
  std::vector<AxisMove> own = moves(0);
  for (auto& [axis, value] : own) value = axes_[axis].find(axes_[axis].own).value_or(0);
  return point_of(own);
}

std::string SweepGrid::describe(const std::vector<AxisMove>& moves) const {
  std::string text;
  for (const AxisMove& move : moves) {
    text += (text.empty() ? "" : " ") + axes_[move.axis].key + "=" + value(move);
  }
  return text;
}

}  // namespace npusim
