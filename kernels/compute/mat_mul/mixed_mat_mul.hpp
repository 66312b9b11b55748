// MatMul with vector cores that add any bias to its sums, and perhaps apply ReLU.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/lib/cube/batched_product.hpp"

namespace npusim::kernels {

struct Epilogue {
  bool bias_has_rows = false;  // one that lacks them is the same in each
  bool bias_has_columns = false;
  bool relu = false;
};

Tiling tile_mixed_mat_mul(const TilingRequest& request, ProductTiling& plan,
                          const std::vector<BatchAxis>& batch, std::int64_t products_per_load,
                          const Epilogue& epilogue);
Kernel mixed_mat_mul_kernel(std::string name, Tiling (*tile)(const TilingRequest&));

}  // namespace npusim::kernels
