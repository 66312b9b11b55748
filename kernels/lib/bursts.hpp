// Cuts a merged box into plain loads or stores, whose bursts step forwards along one axis.
#pragma once

#include <cstdint>

#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

enum class Direction : std::uint8_t { load, store };

inline constexpr std::int64_t staging_blocks = staging_bytes / isa::block_bytes;

inline Box row_of_bursts(std::int64_t bytes, const Loop& loop) {
  Box box(bytes);
  box.add(loop);
  return box;
}

std::int64_t burst_instructions(const MoveRules& rules, Direction direction, const Box& box);

// Without unaligned moves, the box's bursts must be whole blocks. `zero_fill` pads a load's bursts.
void issue_bursts(TileCore io, Direction direction, DeviceAddress gm, std::int64_t local, Box box,
                  bool zero_fill = false);

}  // namespace npusim::kernels
