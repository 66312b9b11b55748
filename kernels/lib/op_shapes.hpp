// What the declarations of the layout operators share.
#pragma once

#include <cstddef>
#include <string_view>

#include "kernels/op.hpp"

namespace npusim::kernels {

// Throws, naming the parameter, unless it has an entry for each axis.
void check_length(const Dims& values, std::string_view name, std::size_t rank);

// Whether `shape` repeats to fill `whole`, as in NumPy.
bool broadcasts_to(const Dims& shape, const Dims& whole);

// Of an operator that makes a view of its input dense.
inline OpShapes view_shapes(const Dims& input, const View& view) {
  return {.inputs = {input}, .result = view.shape, .read = view};
}

// Of one that copies a view into another. Throws unless the second can take the first.
OpShapes copy_shapes(const View& src, const View& dst);

}  // namespace npusim::kernels
