#include "kernels/lib/strided/tile_walk.hpp"

#include <cstdlib>

namespace npusim::kernels {
namespace {

// A reversed axis has its short tile first. That tile can then load as much as the others, so
// every tile finds index 0 at the same place in its input buffer.
Range piece_of(const CopyAxis& axis, std::int64_t index) {
  if (!axis.reversed()) return axis.split.piece(index);
  const Range piece = axis.split.piece(axis.split.pieces() - 1 - index);
  return {axis.split.size - piece.end, axis.split.size - piece.begin};
}

}  // namespace

Tile tile_at(const CopyPlan& plan, std::int64_t index) {
  Tile tile{.src = plan.src_offset - plan.in_origin, .dst = plan.dst_offset};
  for (std::size_t k = 0; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    Range piece{0, axis.split.size};
    if (!axis.split.whole()) {
      const std::int64_t pieces = axis.split.pieces();
      piece = piece_of(axis, index % pieces);
      index /= pieces;
    }
    tile.src += piece.begin * axis.src;
    tile.dst += piece.begin * axis.dst;
    tile.extents[k] = static_cast<std::int32_t>(piece.size());
    tile.loaded[k] = axis.reversed() ? axis.split.tile : tile.extents[k];
  }
  return tile;
}

Tile full_tile(const CopyPlan& plan) {
  Tile tile;
  for (std::size_t k = 0; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    tile.extents[k] = tile.loaded[k] = axis.split.tile;
  }
  return tile;
}

Box whole_box(const CopyPlan& plan) {
  Box box(plan.inner_bytes());
  for (const CopyAxis& axis : plan.axes().subspan(1))
    box.add({axis.split.size, axis.src, axis.dst});
  return box;
}

Box load_box(const CopyPlan& plan, const Tile& tile) {
  Box box(1);
  for (std::size_t k = 0; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.in_burst != 0) {
      box.bytes += (tile.loaded[k] - 1) * std::abs(axis.src);
    } else if (axis.in != 0) {
      box.add({tile.loaded[k], axis.src, axis.in});
    }
  }
  return box;
}

Box store_box(const CopyPlan& plan, const Tile& tile) {
  Box box(1);
  for (std::size_t k = 0; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.out_burst != 0) {
      box.bytes += (tile.extents[k] - 1) * axis.dst;
    } else {
      box.add({tile.extents[k], axis.out, axis.dst});
    }
  }
  return box;
}

}  // namespace npusim::kernels
