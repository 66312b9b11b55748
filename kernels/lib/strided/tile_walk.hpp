// Finds the tiles of a plan, and the boxes that load and store them.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

using Extents = std::array<std::int32_t, max_copy_axes>;

struct Tile {
  // Bytes from the operands' addresses to the start of the first burst that is loaded, and stored.
  std::int64_t src = 0;
  std::int64_t dst = 0;
  Extents extents{};
  // More in the short tile of a reversed axis.
  Extents loaded{};
};

Tile tile_at(const CopyPlan& plan, std::int64_t index);
// A tile of the largest extents, for estimates and tables.
Tile full_tile(const CopyPlan& plan);

Box load_box(const CopyPlan& plan, const Tile& tile);
Box store_box(const CopyPlan& plan, const Tile& tile);

// The whole copy, from the source to the destination.
Box whole_box(const CopyPlan& plan);

}  // namespace npusim::kernels
