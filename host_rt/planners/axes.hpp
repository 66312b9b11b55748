// The geometry of views that planners reason about: dropping, sorting and merging axes.
#pragma once

#include <optional>
#include "base/shape.hpp"

namespace npusim {

// A view without its axes of extent 1 and of stride 0, so that each element appears once.
View kept_axes(const View& view);

// The view's shape, with an extent of 1 for each axis that only repeats.
Dims unrepeated_shape(const View& view);

// Positions of the axes by falling stride; of two equal strides, the later axis comes first.
Dims falling_stride_order(const View& view);

// Axis i of the result is axis order[i] of the view.
View reordered(const View& view, const Dims& order);

Dims inverse_permutation(const Dims& order);

// Whether memory holds the view without gaps, in some order of its axes. An element-wise operator
// can then treat it as flat memory, to read it or to write it.
bool is_dense_in_some_order(const View& view);

// The same elements in the same order, with as few axes as can describe them.
View merged_axes(const View& view);

// Repeats the view, by strides of 0, until it has a shape that it broadcasts to.
View broadcast_view(const View& view, const Dims& shape);

// The view as it reads a dense copy of its distinct elements, whose axes lie in the given order.
View packed_view(const View& view, const Dims& order);

// Two views of one shape: a copy from the first to the second.
struct ViewPair {
  View src, dst;
};

// The same copy with the fewest axes, ordered so that the destination's strides fall.
ViewPair simplified_copy(const ViewPair& copy);

inline bool is_plain_move(const ViewPair& simplified) {
  return is_contiguous(simplified.src) && is_contiguous(simplified.dst);
}

// The view must be valid. An answer is always exact, and comes within a second. The question is as
// hard as subset sum, so a huge view whose many axes all interleave may get none.
std::optional<bool> addresses_an_element_twice(const View& view);

}  // namespace npusim
