// Cuts a merged box into plain loads or stores, whose bursts step forwards along one axis.
#pragma once

#include <cstdint>

#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

enum class Direction : std::uint8_t { load, store };

std::int64_t burst_instructions(const MoveRules& rules, Direction direction, const Box& box);

// Without unaligned moves, the box's bursts must be whole blocks. `zero_fill` pads a load's bursts.
void issue_bursts(TileCore io, Direction direction, DeviceAddress gm, std::int64_t local, Box box,
                  bool zero_fill = false);

}  // namespace npusim::kernels
