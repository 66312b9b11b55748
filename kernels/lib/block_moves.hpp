// Vector moves of whole blocks within the buffer, and what tiling expects them to take.
#pragma once

#include <cstdint>

#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// Bursts and strides are whole blocks. A source stride may be 0 or negative.
void copy_blocks(TileCore io, std::int64_t src, std::int64_t dst, Box box);
// The same, by one instruction for each place in the box, which takes the bursts `along` a loop.
void copy_bursts(TileCore io, std::int64_t src, std::int64_t dst, const Box& box,
                 const Loop& along);
double copy_blocks_cycles(const Chip& chip, const MoveRules& rules, Box box);

// The source rows and columns that one repeat transposes.
struct Square {
  std::int64_t rows = 16;
  std::int64_t columns = 16;
};

// Of 4-byte units it takes half as many: 16 rows of 8, or 8 rows of 16 where a row of the result
// is a single block.
constexpr Square square_of(std::int64_t unit_bytes, std::int64_t dst_row_bytes) {
  if (unit_bytes != 4) return {};
  return dst_row_bytes <= isa::block_bytes ? Square{.rows = 8} : Square{.columns = 8};
}

// Whether TransposeBlocks moves a unit of this size as one.
inline bool transposes_directly(const MoveRules& rules, std::int64_t unit_bytes) {
  return unit_bytes <= 2 || (unit_bytes == 4 && rules.has_gather);
}

// An odd number of units, so that 16 rows at this pitch fall into different bank groups.
constexpr std::int64_t skewed(std::int64_t bytes, std::int64_t unit = isa::block_bytes) {
  return (ceil_div(bytes, unit) | 1) * unit;
}

// Matrices whose rows each start on a block. Both sides need room for whole squares.
struct Matrices {
  std::int64_t unit_bytes = 2;  // 1, 2 or 4
  std::int64_t rows = 0;        // of the source
  std::int64_t columns = 0;
  std::int64_t src_pitch = 0;
  std::int64_t dst_pitch = 0;
  Box batch{0};

  Square square() const { return square_of(unit_bytes, dst_pitch); }
};

void transpose_matrices(TileCore io, std::int64_t src, std::int64_t dst, const Matrices& matrices);
double transpose_cycles(const Chip& chip, const MoveRules& rules, const Matrices& matrices);

// Each of `count` units, a whole number of blocks of them, fills one block of `dst`.
void spread_units(TileCore io, std::int64_t src, std::int64_t dst, std::int64_t unit_bytes,
                  std::int64_t count);

}  // namespace npusim::kernels
