#include "testbench/reference/footprint.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/units.hpp"

namespace npusim::reference {

Footprint::Footprint(const View& view) : view_(view) {
  if (element_count(view.shape) == 0) {
    axes_.push_back({.extent = 0});
    return;
  }
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) order_.push_back(axis);
  }
  std::ranges::sort(order_, {}, [&](std::size_t axis) { return -std::abs(view.strides[axis]); });

  const View sorted = in_same_order(view);
  start_ = sorted.offset;
  for (std::size_t i = 0; i < sorted.shape.size(); ++i) {
    Axis axis{sorted.shape[i], sorted.strides[i]};
    if (!axes_.empty() && axes_.back().stride == axis.stride * axis.extent) {
      axis.extent *= axes_.back().extent;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
  if (axes_.empty()) axes_.emplace_back();
  for (std::size_t i = axes_.size() - 1; i > 0; --i) {
    axes_[i - 1].span = axes_[i].span + (axes_[i].extent - 1) * axes_[i].stride;
  }
}

View Footprint::in_same_order(const View& other) const {
  View sorted{.offset = other.offset};
  for (const std::size_t axis : order_) {
    const bool flipped = view_.strides[axis] < 0;
    if (flipped) sorted.offset += (other.shape[axis] - 1) * other.strides[axis];
    sorted.shape.push_back(other.shape[axis]);
    sorted.strides.push_back(flipped ? -other.strides[axis] : other.strides[axis]);
  }
  return sorted;
}

template <class Visit>
void Footprint::walk(std::size_t depth, Stretch block, std::int64_t begin, const std::int64_t& end,
                     const Visit& visit) const {
  const Axis& axis = axes_[depth];
  const auto steps_to = [&](std::int64_t position) {
    const std::int64_t distance = position - block.position;
    if (distance <= 0) return std::int64_t{0};
    return distance > (axis.extent - 1) * axis.stride ? axis.extent
                                                      : ceil_div(distance, axis.stride);
  };
  const auto part = [&](std::int64_t index, std::int64_t count) {
    return Stretch{block.number * axis.extent + index, block.position + index * axis.stride, count};
  };
  std::int64_t index = steps_to(begin - axis.span);
  if (depth + 1 == axes_.size()) {
    if (const std::int64_t count = steps_to(end) - index; count > 0) visit(part(index, count));
    return;
  }
  for (; index < axis.extent && block.position + index * axis.stride < end; ++index) {
    walk(depth + 1, part(index, 0), begin, end, visit);
  }
}

void Footprint::find_stretches(std::int64_t begin, std::int64_t end,
                               std::vector<Stretch>& stretches) const {
  stretches.clear();
  walk(0, {.position = start_}, begin, end,
       [&](const Stretch& stretch) { stretches.push_back(stretch); });
}

std::int64_t Footprint::first_position(std::int64_t begin, std::int64_t end) const {
  walk(0, {.position = start_}, begin, end,
       [&](const Stretch& stretch) { end = stretch.position; });
  return end;
}

Dims Footprint::coordinates(std::int64_t number) const {
  Dims coordinates(view_.shape.size());
  for (std::size_t i = order_.size(); i-- > 0;) {
    const std::size_t axis = order_[i];
    const std::int64_t index = number % view_.shape[axis];
    coordinates[axis] = view_.strides[axis] < 0 ? view_.shape[axis] - 1 - index : index;
    number /= view_.shape[axis];
  }
  return coordinates;
}

}  // namespace npusim::reference
