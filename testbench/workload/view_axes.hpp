// The steps that views are made by. Axes may count from the end; all of these throw, naming the
// cause, where PyTorch would.
#pragma once

#include <cstdint>

#include "testbench/workload/view_methods.hpp"

namespace npusim::view_axes {

// From -rank..rank-1 to 0..rank-1.
std::size_t wrap(std::int64_t axis, std::size_t rank);
// The same for several, none of which may repeat.
std::vector<std::size_t> wrap_all(const Dims& axes, std::size_t rank);

View permute(const View& view, const Dims& order);
View transpose(View view, std::int64_t first, std::int64_t second);
View select(View view, std::int64_t axis, std::int64_t index);
View slice(View view, std::int64_t axis, const IndexRange& range);
View unsqueeze(View view, std::int64_t axis);
View squeeze(const View& view, const Dims& axes);
View expand(const View& view, const Dims& shape);
View reshape(const View& view, Dims shape);
View unfold(View view, std::int64_t axis, std::int64_t size, std::int64_t step);
View diagonal(View view, std::int64_t offset, std::int64_t first, std::int64_t second);

}  // namespace npusim::view_axes
