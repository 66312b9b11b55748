// Fits the vendor's tiles, which are sized for the 910B, to any chip.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/lib/tiled/tiled_copy.hpp"

namespace npusim::kernels {

// A copy without axes, whose set-up is that many operations of the scalar unit.
TiledCopy new_copy(const TilingRequest& request, const UncertainCount& setup_operations);

// All of the buffer that a copy can use.
std::int64_t buffer_bytes(const MoveRules& rules);
inline std::int64_t buffer_bytes(const TiledCopy& copy) { return buffer_bytes(copy.rules); }

// What takes `bytes` of the 910B's buffer takes the same share of this one, in whole blocks.
std::int64_t scaled_bytes(const MoveRules& rules, std::int64_t bytes);
inline std::int64_t scaled_bytes(const TiledCopy& copy, std::int64_t bytes) {
  return scaled_bytes(copy.rules, bytes);
}

// Gives the axis the largest tile, of at most `most` items, with which one buffer stays within
// `room_bytes`, or within what a single item takes, since that may be padded to sixteen lanes.
// Unless it then takes a block's whole share, it is a multiple of `granule`. Returns whether it
// takes the whole axis.
bool stretch(TiledCopy& copy, std::size_t axis, std::int64_t most, std::int64_t room_bytes,
             std::int64_t granule = 1);

// Whether each lane has room for the axes inside the one that the lanes share out, uncut.
bool lanes_hold_inner_axes(TiledCopy copy);

// Splits the axis with the most tiles over the cores. Tiles are not shrunk to fill them.
void deal_tiles(TiledCopy& copy, std::int64_t cores);

// The last step of every tiling. It shrinks a tile that does not fit. On chips that store only
// whole blocks, it keeps every burst that long, or else leaves the copy to one block.
void settle(TiledCopy& copy);

// Undoes any split.
void leave_to_one_block(TiledCopy& copy);

}  // namespace npusim::kernels
