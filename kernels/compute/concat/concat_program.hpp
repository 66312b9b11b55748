// The device programs of a concatenation, which sees each tensor as rows of bytes.
#pragma once

#include <cstdint>

#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// Buffers, and the pieces of a row that is cut, are multiples of this.
inline constexpr std::int64_t concat_granule_bytes = 128;

// The bytes of a row of each input follow.
struct ConcatTiling {
  Split rows;
  MoveRules rules;
  std::int32_t buffer_bytes = 0;  // there are two
};

// Rows of whole blocks: a tile of each input is loaded densely, and the vector unit joins them.
void join_rows_program(isa::Core& core);

// Any rows: each input is moved to its place by strided stores.
void place_pieces_program(isa::Core& core);

// The tiles into which that cuts one input.
struct ConcatPieces {
  ConcatPieces(std::int64_t row_count, std::int64_t row_bytes, const ConcatTiling& tiling);

  std::int64_t pitch_bytes() const { return round_up(columns.tile, isa::block_bytes); }
  std::int64_t count() const { return rows.pieces() * columns.pieces(); }

  Split columns, rows;
};

}  // namespace npusim::kernels
