#include "kernels/op_views.hpp"

#include <algorithm>

namespace npusim {
namespace {

struct AxisCut {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

// What Python's begin:end:step selects from an axis.
AxisCut cut_axis(std::int64_t extent, std::int64_t begin, std::int64_t end, std::int64_t step) {
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto place = [&](std::int64_t index) {
    return std::clamp(index < 0 ? index + extent : index, lowest, extent + lowest);
  };
  const std::int64_t distance = place(end) - place(begin);
  if (distance == 0 || (distance > 0) != (step > 0)) return {};
  return {place(begin), (distance + (step > 0 ? -1 : 1)) / step + 1};
}

}  // namespace

View source_view(const op::Transpose& transpose) {
  const Dims strides = dense_strides(transpose.input);
  View view;
  for (const std::int64_t axis : transpose.perm) {
    view.shape.push_back(transpose.input[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

View source_view(const op::Slice& slice) {
  View view{slice.size, dense_strides(slice.input)};
  if (element_count(slice.size) == 0) return view;
  for (std::size_t axis = 0; axis < slice.input.size(); ++axis) {
    view.offset += slice.offsets[axis] * view.strides[axis];
  }
  return view;
}

View source_view(const op::StridedSlice& slice) {
  View view = dense_view(slice.input);
  for (std::size_t axis = 0; axis < slice.input.size(); ++axis) {
    const auto [first, count] =
        cut_axis(slice.input[axis], slice.begin[axis], slice.end[axis], slice.step[axis]);
    view.shape[axis] = count;
    view.offset += first * view.strides[axis];
    if (count > 1) view.strides[axis] *= slice.step[axis];
  }
  return view;
}

View source_view(const op::BroadcastTo& broadcast) {
  const Dims strides = dense_strides(broadcast.input);
  const std::size_t added = broadcast.output.size() - broadcast.input.size();
  View view{broadcast.output, Dims(broadcast.output.size(), 0)};
  for (std::size_t axis = 0; axis < broadcast.input.size(); ++axis) {
    if (broadcast.input[axis] != 1) view.strides[added + axis] = strides[axis];
  }
  return view;
}

View source_view(const op::AsStrided& strided) {
  return {strided.size, strided.strides, strided.offset};
}

}  // namespace npusim
