// The choices that tell one kernel from another, though both do the same work with shared code.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/units.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

struct TilingPolicy {
  ScalarCosts scalar;
  // The most blocks that get work; the launch's cores also bound it.
  std::int64_t blocks = 1;
  // Launch that many even when there are fewer tiles. Idle blocks still pay the set-up.
  bool launches_idle_blocks = false;
  // The bytes to aim for in a tile. A block's share and the buffer may make it smaller.
  // 0 is a sixth of the buffer, which leaves room for two tiles in, two out and their padding.
  std::int64_t tile_bytes = 0;
  // 1 to 3; with 1, nothing overlaps.
  int buffers = 2;

  std::int64_t tile_bytes_within(std::int64_t ub_bytes) const {
    return std::max(tile_bytes > 0 ? std::min(tile_bytes, ub_bytes) : round_up(ub_bytes / 6, kib),
                    std::int64_t{1});
  }
};

// One block for each `bytes_per_block` that are begun.
constexpr std::int64_t blocks_for(std::int64_t bytes, std::int64_t bytes_per_block) {
  return bytes == 0 ? 1 : ceil_div(bytes, bytes_per_block);
}

}  // namespace npusim::kernels
