// How a kernel divides a cube core's buffers.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// [m, k] times [k, n].
struct ProductSize {
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t n = 0;
};

inline constexpr std::int64_t most_products_per_load = 4;

// All that the choice of a tile depends on.
struct ProductBatch {
  ProductSize size;
  std::int64_t count = 1;
  bool left_by_depth = false;  // k is the outer axis of the stored factor
  bool right_by_depth = true;
  std::int64_t products_per_load = most_products_per_load;

  bool is_thin() const { return products_per_load == 1; }
};

// Travels in tiling data. All extents are whole fractals.
struct CubeRules {
  ScalarCosts scalar;
  std::int32_t load_cycles = 0;  // scalar work for each load of the two factors into L1
  std::int16_t rows = 0;         // of the largest tile of sums
  std::int16_t columns = 0;
  std::int16_t l1_depth = 0;  // how much of k one load brings
  std::int16_t l0_depth = 0;  // and one product takes
  DType dtype = DType::float16;
  std::uint8_t sum_buffers = 1;
  bool overflows_to_infinity = true;
  std::uint8_t spare = 0;
};

// In a mixed kernel.
inline constexpr std::int64_t vectors_per_cube = 2;

// The code of the loops round a product, set by trial.
inline constexpr UncertainCount cube_code_bytes{"cube code", 6 * kib, 4 * kib, 16 * kib,
                                                Origin::fitted};

// With the tile that an estimate ranks first for so many cores. Throws for a chip without cube
// cores.
CubeRules cube_rules(const TilingRequest& request, const ProductBatch& products,
                     std::int64_t cores);

// For the vector half of a mixed kernel. Throws for a chip without unaligned moves.
MoveRules mixed_move_rules(const TilingRequest& request, const ScalarCosts& scalar);

}  // namespace npusim::kernels
