#include "kernels/lib/op_shapes.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace npusim::kernels {

void check_length(const Dims& values, std::string_view name, std::size_t rank) {
  if (values.size() != rank) {
    fail("{} needs one entry for each of the {} axes, and has {}", name, rank, values.size());
  }
}

bool broadcasts_to(const Dims& shape, const Dims& whole) {
  const auto fits = [](std::int64_t own, std::int64_t full) { return own == 1 || own == full; };
  return shape.size() <= whole.size() &&
         std::equal(shape.rbegin(), shape.rend(), whole.rbegin(), fits);
}

OpShapes copy_shapes(const View& src, const View& dst) {
  const std::int64_t count = element_count(dst.shape);
  if (src.shape != dst.shape && (count != 1 || element_count(src.shape) != 1)) {
    fail("src shape {} differs from dst shape {}", format_dims(src.shape), format_dims(dst.shape));
  }
  for (std::size_t axis = 0; count > 0 && axis < dst.shape.size(); ++axis) {
    if (dst.shape[axis] > 1 && dst.strides[axis] == 0) {
      fail("dst addresses one element twice: axis {} has stride 0", axis);
    }
  }
  return {.inputs = {{least_storage(src)}}, .result = dst.shape, .read = src, .written = dst};
}

}  // namespace npusim::kernels
