// The step between load and store: each strategy's way from input buffers to output buffers.
#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace npusim::kernels
