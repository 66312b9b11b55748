// The device programs of a concatenation, which sees each tensor as rows of bytes.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/lib/listed_inputs.hpp"
#include "kernels/lib/pipeline.hpp"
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

// Short rows of any even size: likewise, but by a Gather, whose offsets are worked out once. A tile
// has a multiple of 16 rows, and the registers for that work follow the two buffers.
void gather_rows_program(isa::Core& core);
inline constexpr std::int64_t gather_registers = 6;  // the last holds bits
// Of the elements that it gathers: 4, 2, or 1 for rows that it cannot take.
std::int64_t gathered_bytes(std::span<const std::int64_t> widths);

// Any rows: each input is moved to its place by strided stores.
void place_pieces_program(isa::Core& core);

// What they all read as they start.
class ConcatStages : public Stages {
 protected:
  explicit ConcatStages(isa::Core& core)
      : slots_(read_listed_slots(core)),
        tiling_(core.read<ConcatTiling>(slots_.tiling)),
        widths_(read_list(core, slots_.tiling + sizeof(tiling_), slots_.inputs.size())),
        starts_(widths_.size() + 1),
        io_{core, tiling_.rules} {
    std::partial_sum(widths_.begin(), widths_.end(), starts_.begin() + 1);
    core.scalar_work(tiling_.rules.scalar.setup_cycles);
  }

  Range own_share(std::int64_t tiles) const {
    return share_of(tiles, io_.core.block().index, io_.core.block().count);
  }

  ListedSlots slots_;
  ConcatTiling tiling_;
  std::vector<std::int64_t> widths_;
  std::vector<std::int64_t> starts_;  // of each input in a row of the result, and the row's end
  TileCore io_;
};

}  // namespace npusim::kernels
