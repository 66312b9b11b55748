// What the shapes of a MatMul's inputs say.
#pragma once

#include <array>
#include <vector>

#include "kernels/lib/cube/batched_product.hpp"

namespace npusim::kernels {

// The attributes that say that an input is stored with its last two axes swapped.
inline constexpr std::array<const char*, 2> transpose_keys{"transpose_a", "transpose_b"};

struct ProductShape {
  // Throws for inputs that do not fit each other.
  explicit ProductShape(const op::Named& op);

  Dims result() const;
  // Innermost first, and joined where all operands allow it.
  std::vector<BatchAxis> batch_axes() const;

  ProductSize size;
  bool left_transposed;
  bool right_transposed;
  Dims batch;
  // These have the result's rank. Without a bias, its shape is empty.
  Dims left, right, bias;
};

}  // namespace npusim::kernels
