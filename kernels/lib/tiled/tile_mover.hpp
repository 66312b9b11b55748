// The device side of a TiledCopy: it moves whichever tiles a kernel hands it.
#pragma once

#include <cstdint>

#include "kernels/lib/bursts.hpp"
#include "kernels/lib/tiled/tile_places.hpp"

namespace npusim::kernels {

// In one buffer, load, reorder and store take turns. It uses the flag ids below `copy.buffers`.
class TileMover {
 public:
  TileMover(isa::Core& core, const TiledCopy& copy, DeviceAddress src, DeviceAddress dst);

  // No larger than the copy's tile.
  void move(const Region& tile);
  void move_tiles(const Region& region) {
    copy_.for_each_tile(region, [this](const Region& tile) { move(tile); });
  }
  // Takes back the flags that are still set.
  void finish();

 private:
  void load(Region tile, std::int64_t base);
  void transfer(Direction direction, const Region& tile, std::int64_t local);
  void transfer_from(std::size_t axis, Direction direction, const Region& tile, std::int64_t offset,
                     std::int64_t local, Box& box);

  TileCore io_;
  const TiledCopy& copy_;
  TilePlaces places_;
  DeviceAddress src_;
  DeviceAddress dst_;
  BurstEnd burst_end_ = BurstEnd::garbage;
  std::int64_t moved_ = 0;
};

// The addresses in the argument buffer of a kernel with one input and one output.
struct CopySlots {
  DeviceAddress src, dst, tiling;
};

// The set-up, then the tiles of the block's own share.
void run_share(isa::Core& core, const TiledCopy& copy, const CopySlots& slots);

// A whole kernel as the vendor's generator makes it: it reads its copy by scalar loads, and runs
// it.
void generated_copy_program(isa::Core& core);

}  // namespace npusim::kernels
