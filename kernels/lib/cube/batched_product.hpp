// A batch of matrix products, dealt tile by tile to the cube cores: MatMul and the convolutions.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/lib/cube/cube_pipeline.hpp"

namespace npusim::kernels {

// An axis of the batch, or a place in it. All but `count` are in elements.
struct BatchAxis {
  std::int64_t count = 1;
  std::int64_t left = 0;
  std::int64_t right = 0;
  std::int64_t bias = 0;
  std::int64_t result = 0;
};

// Each operand is a batch of dense matrices. See Factor for those that are smaller than `size`.
struct ProductTiling {
  ProductSize size;
  std::int64_t left_depth = 0;  // these four as stored
  std::int64_t right_depth = 0;
  std::int64_t right_side = 0;
  std::int64_t result_columns = 0;
  CubeRules cube;
  std::uint16_t patch_rows = 1;  // in tiles: a part of the result that L2 holds with its factors
  std::uint16_t patch_columns = 1;
  DType result_dtype = DType::float16;
  bool left_by_depth = false;
  bool right_by_depth = true;
  BiasAlong bias = BiasAlong::nothing;
  std::uint8_t left_input = 0;  // the right factor is the other of the first two
  std::uint8_t batch_axes = 0;  // they follow in the tiling data, innermost first
  // The products along the first batch axis add up in L0C, and the sums add into the result.
  bool sums_batches = false;
  std::uint8_t spare = 0;
};

inline constexpr std::int64_t max_product_tiling_bytes =
    sizeof(ProductTiling) + max_rank * sizeof(BatchAxis);

// The parts of a tiling key, so that an operator's evidence can name what was measured.
namespace product_key {
inline constexpr std::uint64_t plain = 0;
inline constexpr std::uint64_t biased = 1;
inline constexpr std::uint64_t batched = 2;
inline constexpr std::uint64_t apart = 4;  // each core takes whole products
inline constexpr std::uint64_t count = 8;
}  // namespace product_key

// Fills in the plan's tiles and patches, and gives the launch for it.
Tiling tile_products(const TilingRequest& request, ProductTiling& plan,
                     const std::vector<BatchAxis>& batch,
                     std::int64_t products_per_load = most_products_per_load);

struct ProductTile {
  BatchAxis at;
  Range rows;
  Range columns;
};

// What a block knows of the products, once it has read the tiling data.
class BatchedProduct {
 public:
  // `cube` is the block's number among the `cubes` cube cores, or that of its partner.
  BatchedProduct(isa::Core& core, DeviceAddress tiling, std::int64_t cube, std::int64_t cubes);

  const ProductTiling& plan() const { return plan_; }
  DeviceAddress end_of_tiling() const { return end_of_tiling_; }
  std::int64_t turns() const { return turns_; }
  ProductTile tile_at(std::int64_t turn) const;

  // Adds a tile's products, from the operator's first two inputs.
  void add(CubePipeline& pipeline, const ProductTile& tile, DeviceAddress first_input,
           DeviceAddress second_input) const;

 private:
  ProductTiling plan_;
  BatchAxis summed_;
  std::vector<BatchAxis> batch_;
  DeviceAddress end_of_tiling_{};
  Split rows_;
  Split columns_;
  std::int64_t first_tile_ = 0;
  std::int64_t tile_step_ = 1;
  std::int64_t turns_ = 0;
};

// The kernel that runs such a tiling on the cube cores alone. A bias is the third input.
Kernel product_kernel(std::string name, Tiling (*tile)(const TilingRequest&));

}  // namespace npusim::kernels
