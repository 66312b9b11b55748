#include "kernels/compute/mat_mul/product_shape.hpp"

#include <algorithm>

#include "kernels/lib/cube/cube_operands.hpp"
#include "kernels/lib/op_shapes.hpp"

namespace npusim::kernels {
namespace {

Dims padded_to_rank(Dims shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

bool continues_axis(const BatchAxis& inner, const BatchAxis& outer) {
  return outer.left == inner.count * inner.left && outer.right == inner.count * inner.right &&
         outer.bias == inner.count * inner.bias;
}

}  // namespace

ProductShape::ProductShape(const op::Named& op)
    : left_transposed(switch_attribute(op, transpose_keys[0])),
      right_transposed(switch_attribute(op, transpose_keys[1])) {
  check_cube_operands(op, 2, 3, 3);
  for (const Dims& shape : {op.input(0), op.input(1)}) {
    if (shape.size() < 2) fail("an input must end in [m, k] or [k, n], not {}", format_dims(shape));
  }
  const std::size_t rank = std::max(op.input(0).size(), op.input(1).size());
  left = padded_to_rank(op.input(0), rank);
  right = padded_to_rank(op.input(1), rank);
  size = {.m = left[rank - (left_transposed ? 1 : 2)],
          .k = left[rank - (left_transposed ? 2 : 1)],
          .n = right[rank - (right_transposed ? 2 : 1)]};
  if (std::min({size.m, size.k, size.n}) < 1) {
    fail(ErrorCode::not_supported, "m, k and n must be at least 1, but are {}, {} and {}", size.m,
         size.k, size.n);
  }
  if (const std::int64_t k = right[rank - (right_transposed ? 1 : 2)]; k != size.k) {
    fail("k is {} in the first input and {} in the second", size.k, k);
  }
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    batch.push_back(left[axis] == 1 ? right[axis] : left[axis]);
    if (right[axis] != 1 && right[axis] != batch.back()) {
      fail("the batches of {} and {} do not broadcast", format_dims(op.input(0)),
           format_dims(op.input(1)));
    }
  }
  if (op.inputs.size() == 2) return;
  if (!broadcasts_to(op.input(2), result())) {
    fail("the bias {} does not broadcast to the result {}", format_dims(op.input(2)),
         format_dims(result()));
  }
  bias = padded_to_rank(op.input(2), rank);
}

Dims ProductShape::result() const {
  Dims shape = batch;
  shape.insert(shape.end(), {size.m, size.n});
  return shape;
}

std::vector<BatchAxis> ProductShape::batch_axes() const {
  std::vector<BatchAxis> axes;
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    if (batch[axis] == 1) continue;
    const auto stride = [&](const Dims& shape) {
      return shape.empty() || shape[axis] == 1 ? 0 : dense_strides(shape)[axis];
    };
    const BatchAxis next{batch[axis], stride(left), stride(right), stride(bias), stride(result())};
    if (!axes.empty() && continues_axis(axes.back(), next)) {
      axes.back().count *= next.count;
    } else {
      axes.push_back(next);
    }
  }
  return axes;
}

}  // namespace npusim::kernels
