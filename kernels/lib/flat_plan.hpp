// Tiling for kernels that treat their tensors as flat arrays.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/lib/split.hpp"
#include "kernels/lib/tiling_policy.hpp"

namespace npusim::kernels {

struct FlatPlan {
  Split split;  // in elements
  MoveRules rules;
  std::int16_t blocks = 1;  // that share the tiles
  std::int16_t buffers = 1;

  Range tiles_of(std::int64_t block) const { return share_of(split.pieces(), block, blocks); }
};

// Each buffer holds `buffer_bytes` for an element, of which `out_bytes` are stored.
// `policy.tile_bytes` counts the former. Throws if the buffer holds no tile.
FlatPlan plan_flat(std::int64_t elements, std::int64_t buffer_bytes, std::int64_t out_bytes,
                   const TilingRequest& request, const TilingPolicy& policy);

// All of a tiling but its data.
Tiling tiling_of(const FlatPlan& plan, const TilingRequest& request, const TilingPolicy& policy);

}  // namespace npusim::kernels
