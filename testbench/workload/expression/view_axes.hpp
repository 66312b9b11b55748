// The steps that views are made by. Axes may count from the end; all of these throw, naming the
// cause, where PyTorch would.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/shape.hpp"

namespace npusim::view_axes {

struct IndexRange {
  std::optional<std::int64_t> start, stop;
  std::int64_t step = 1;
};
struct NewAxis {};
struct OtherAxes {};
using Index = std::variant<std::int64_t, IndexRange, NewAxis, OtherAxes>;

// From -rank..rank-1 to 0..rank-1.
std::size_t wrap(std::int64_t axis, std::size_t rank);
// The same for several, none of which may repeat.
std::vector<std::size_t> wrap_all(const Dims& axes, std::size_t rank);

// PyTorch lets most calls name axis 0 or -1 of a tensor that has none.
std::size_t nameable_axes(const View& view);

Dims all_axes(const View& view);
std::int64_t extent(const View& view, std::int64_t axis);
// With its -1 worked out, if it has one. Throws unless it then has that many elements.
Dims fitted_shape(Dims shape, std::int64_t elements);

// As view[...] in Python. A negative step works as in NumPy.
View index(View view, const std::vector<Index>& indices);

View permute(const View& view, const Dims& order);
View transpose(View view, std::int64_t first, std::int64_t second);
View transpose_matrices(const View& view);
// Unlike PyTorch's, which copies, this gives negative strides.
View flip(const View& view, const Dims& axes);
View select(View view, std::int64_t axis, std::int64_t index);
View slice(View view, std::int64_t axis, const IndexRange& range);
View unsqueeze(View view, std::int64_t axis);
View squeeze(const View& view, const Dims& axes);
View expand(const View& view, const Dims& shape);
View reshape(const View& view, const Dims& shape);
// Nothing where that would take a copy.
std::optional<View> reshape_in_place(const View& view, const Dims& asked);
View unfold(View view, std::int64_t axis, std::int64_t size, std::int64_t step);
View diagonal(View view, std::int64_t offset, std::int64_t first, std::int64_t second);

}  // namespace npusim::view_axes
