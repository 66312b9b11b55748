// The step between a tile's load and its store, by each Method that has one.
#pragma once

#include <optional>

#include "kernels/lib/tiled/tile_places.hpp"

namespace npusim::kernels {

// The pipe that reads the input, and writes the output. None for a tile that is stored as loaded.
std::optional<isa::Pipe> reordering_pipe(Method method);

// `base` is where the tile's buffer starts.
void reorder_tile(TileCore io, const TiledCopy& copy, const TilePlaces& places, std::int64_t base,
                  const TileExtents& extents);

// Once for each buffer, before Method::gather first uses it.
void write_gather_offsets(TileCore io, const TiledCopy& copy, const TilePlaces& places,
                          std::int64_t base);

}  // namespace npusim::kernels
