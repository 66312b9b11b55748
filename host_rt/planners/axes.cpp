#include "host_rt/planners/axes.hpp"

#include <algorithm>
#include <numeric>

namespace npusim {
namespace {

void append_axis(View& to, const View& from, std::size_t axis) {
  to.shape.push_back(from.shape[axis]);
  to.strides.push_back(from.strides[axis]);
}

// Whether one step along the last axis of `outer` spans the whole of `axis`.
bool continues(const View& outer, const View& view, std::size_t axis) {
  std::int64_t span = 0;
  return !outer.shape.empty() &&
         !__builtin_mul_overflow(view.shape[axis], view.strides[axis], &span) &&
         outer.strides.back() == span;
}

void absorb_axis(View& outer, const View& view, std::size_t axis) {
  outer.shape.back() *= view.shape[axis];
  outer.strides.back() = view.strides[axis];
}

ViewPair merged_together(const ViewPair& copy) {
  ViewPair merged{{.offset = copy.src.offset}, {.offset = copy.dst.offset}};
  for (std::size_t axis = 0; axis < copy.src.shape.size(); ++axis) {
    if (copy.src.shape[axis] == 1) continue;
    const bool joins =
        continues(merged.src, copy.src, axis) && continues(merged.dst, copy.dst, axis);
    const auto take = joins ? absorb_axis : append_axis;
    take(merged.src, copy.src, axis);
    take(merged.dst, copy.dst, axis);
  }
  return merged;
}

}  // namespace

View kept_axes(const View& view) {
  View kept{.offset = view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != 0) append_axis(kept, view, axis);
  }
  return kept;
}

Dims unrepeated_shape(const View& view) {
  Dims shape = view.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.strides[axis] == 0) shape[axis] = 1;
  }
  return shape;
}

Dims falling_stride_order(const View& view) {
  Dims order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::int64_t a, std::int64_t b) {
    return std::pair(view.strides[a], a) > std::pair(view.strides[b], b);
  });
  return order;
}

View reordered(const View& view, const Dims& order) {
  View result{.offset = view.offset};
  for (const std::int64_t axis : order) append_axis(result, view, axis);
  return result;
}

Dims inverse_permutation(const Dims& order) {
  Dims inverse(order.size());
  for (std::int64_t position = 0; position < std::ssize(order); ++position) {
    inverse[order[position]] = position;
  }
  return inverse;
}

bool is_dense_in_some_order(const View& view) {
  return is_contiguous(reordered(view, falling_stride_order(view)));
}

View merged_axes(const View& view) { return merged_together({view, view}).src; }

View broadcast_view(const View& view, const Dims& shape) {
  View result{shape, Dims(shape.size(), 0), view.offset};
  for (std::size_t back = 1; back <= std::min(shape.size(), view.shape.size()); ++back) {
    const std::size_t from = view.shape.size() - back;
    const std::size_t to = shape.size() - back;
    if (view.shape[from] == shape[to]) result.strides[to] = view.strides[from];
  }
  return result;
}

View packed_view(const View& view, const Dims& order) {
  View result{view.shape, view.strides};
  std::int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (view.strides[*axis] == 0) continue;
    result.strides[*axis] = stride;
    stride *= view.shape[*axis];
  }
  return result;
}

ViewPair simplified_copy(const ViewPair& copy) {
  const Dims order = falling_stride_order(copy.dst);
  return merged_together({reordered(copy.src, order), reordered(copy.dst, order)});
}

}  // namespace npusim
