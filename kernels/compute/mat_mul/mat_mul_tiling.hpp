// The plain struct that passes from MatMul's tiling to its two device programs.
#pragma once

#include <cstdint>

#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// Each cube core takes tiles of the result in turn, and sums a tile over k in L0C.
struct MatMulTiling {
  Split m;
  Split n;
  Split k;  // what one step brings into L1
  MoveRules rules;
  std::int32_t l0_depth = 0;     // how much of k one product takes
  std::int32_t vector_rows = 0;  // of a tile, in one step of a vector core
  std::uint32_t spare = 0;

  // Tiles that run at the same time are neighbours, and so share their inputs in L2.
  std::int64_t tiles_of(std::int64_t block, std::int64_t blocks) const {
    return ceil_div(m.pieces() * n.pieces() - block, blocks);
  }
  Range rows_of(std::int64_t tile) const { return m.piece(tile / n.pieces()); }
  Range columns_of(std::int64_t tile) const { return n.piece(tile % n.pieces()); }
};

inline constexpr std::int64_t vectors_per_cube = 2;

// Cross-core flags of the mixed kernel.
inline constexpr std::uint8_t tile_ready_flag = 0;
inline constexpr std::uint8_t tile_taken_flag = 1;

// The slots are left, right, output and tiling.
void mat_mul_program(isa::Core& core);

// The mixed kernel's cube cores leave float32 sums in the workspace for its vector cores.
struct MixedSlots {
  DeviceAddress sync, left, right, bias, output, sums, tiling;
};
void mixed_cube_program(isa::Core& core);
void bias_relu_program(isa::Core& core);

}  // namespace npusim::kernels
