// The step between load and store: each strategy's way from input buffers to output buffers.
#pragma once

#include <cstdint>
#include <optional>
#include "kernels/lib/strided/copy_plan.hpp"
#include "kernels/lib/strided/tile_walk.hpp"

namespace npusim::kernels {

struct TileBuffers {
  isa::LocalAddress in = 0;
  isa::LocalAddress out = 0;
  isa::LocalAddress scratch = 0;  // shared by all steps
};

std::int64_t scratch_bytes(const CopyPlan& plan);

// None where the tile is stored as it was loaded.
std::optional<isa::Pipe> reorder_pipe(Strategy strategy);

void reorder(TileCore io, const CopyPlan& plan, const TileBuffers& ub, const Extents& extents);

// What tiling expects one step with full tiles to take.
double reorder_cycles(const Chip& chip, const CopyPlan& plan);

// Gather reorders a tile through a table of offsets.
// Up to here, a multiplication and a shift in 32 bits divide an entry's number exactly.
inline constexpr std::int64_t max_gather_entries = 1 << 15;

// The table, and the room to work it out.
std::int64_t gather_table_bytes(const CopyPlan& plan);

// The vector unit computes it, once a block.
void build_gather_table(TileCore io, const CopyPlan& plan, isa::LocalAddress table);
double gather_table_cycles(const Chip& chip, const CopyPlan& plan);

}  // namespace npusim::kernels
