// Vector moves of whole blocks within the buffer, and what tiling expects them to take.
#pragma once

#include <cstdint>

#include "kernels/tile/tile_io.hpp"

namespace npusim::kernels {

// Runs and strides are whole blocks. A source stride may be 0 or negative.
void copy_blocks(TileCore io, std::int64_t src, std::int64_t dst, Box box);
double copy_blocks_cycles(const Chip& chip, const MoveRules& rules, Box box);

// Matrices whose rows each start on a block. Rows and columns are rounded up to 16 (columns to 8
// for 4-byte units), and both sides need room for that.
struct Matrices {
  std::int64_t unit_bytes = 2;  // 1, 2 or 4
  std::int64_t rows = 0;        // of the source
  std::int64_t columns = 0;
  std::int64_t src_pitch = 0;
  std::int64_t dst_pitch = 0;
  Box batch{0};
};

void transpose_matrices(TileCore io, std::int64_t src, std::int64_t dst, const Matrices& matrices);
double transpose_cycles(const Chip& chip, const MoveRules& rules, const Matrices& matrices);

// Each of `count` units, a whole number of blocks of them, fills one block of `dst`.
void spread_units(TileCore io, std::int64_t src, std::int64_t dst, std::int64_t unit_bytes,
                  std::int64_t count);

}  // namespace npusim::kernels
