// What the tiling of a strided copy aims for.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/units.hpp"

namespace npusim::kernels {

struct TileTarget {
  // The most blocks that get work; the launch's cores also bound it.
  std::int64_t blocks = 1;
  // A block's share and the buffer may make a tile smaller. 0 is a sixth of the buffer, which
  // leaves room for two tiles in, two out and their padding.
  std::int64_t tile_bytes = 0;
  // 1 to 3; with 1, nothing overlaps.
  int buffers = 2;

  std::int64_t tile_bytes_within(std::int64_t ub_bytes) const {
    return std::max(tile_bytes > 0 ? std::min(tile_bytes, ub_bytes) : round_up(ub_bytes / 6, kib),
                    std::int64_t{1});
  }
};

}  // namespace npusim::kernels
