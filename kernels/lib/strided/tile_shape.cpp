// Chooses the extents of a tile: long bursts on both sides, and an even load on the blocks.
#include <bit>
#include <cstdlib>

#include "kernels/lib/strided/tile_layout.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

// A patch takes the 32 bytes from the start of an inner row. Those of different blocks can meet if
// that reaches along an axis which tiles cut, or which lies outside one that they cut.
bool needs_one_block(const CopyPlan& plan) {
  if (!plan.patches) return false;
  std::int64_t reach = block_bytes;
  bool cut = false;
  for (const CopyAxis& axis : plan.axes().subspan(1)) {
    cut = cut || !axis.split.whole();
    if (cut && axis.dst < reach) return true;
    reach += (axis.split.size - 1) * axis.dst;
  }
  return plan.inner_bytes() >= block_bytes;
}

class TileShaper {
 public:
  TileShaper(CopyPlan& plan, std::int64_t line_bytes, TileStyle style)
      : plan_(plan), layout_(plan, line_bytes, style), line_bytes_(line_bytes), style_(style) {}

  bool shape(std::int64_t step_bytes) {
    if (!layout_.applies()) return false;
    std::int64_t bytes = 1;
    for (const CopyAxis& axis : plan_.axes()) bytes *= axis.split.size;
    const std::int64_t steps = ceil_div(ceil_div(bytes, plan_.blocks), step_bytes) * plan_.blocks;
    const std::int64_t tiles = steps * plan_.tiles_per_step();
    if (!grow(std::max(ceil_div(bytes, tiles), 2 * block_bytes))) return false;
    balance(tiles);
    plan_.tiles = plan_.count_tiles();
    if (!plan_.rules.unaligned) keep_bursts_whole();
    if (plan_.patches && plan_.strategy == Strategy::patch) return false;
    plan_.blocks = static_cast<std::int32_t>(
        needs_one_block(plan_) ? 1 : std::min<std::int64_t>(plan_.blocks, plan_.tiles));
    order_walk();
    return true;
  }

 private:
  // Keeps the new extent only if the tile still fits.
  bool resize(std::size_t k, std::int64_t extent) {
    Split& split = plan_.all_axes[k].split;
    if (std::min(extent, split.size) > plan_.rules.ub_end) return false;
    const std::int32_t before = split.tile;
    split.tile = static_cast<std::int32_t>(std::min(extent, split.size));
    if (layout_.lay_out()) return true;
    split.tile = before;
    layout_.lay_out();
    return false;
  }

  // Output bursts matter more where they end inside a block, and where each input burst makes
  // several.
  std::int64_t output_weight() const {
    std::int64_t weight = 1;
    for (const CopyAxis& axis : plan_.axes()) {
      if (axis.src == 0) weight *= axis.split.tile;
    }
    const CopyAxis& open = plan_.all_axes[layout_.out().open_axis.value_or(0)];
    return open.split.size * open.dst % block_bytes == 0 ? weight : 4 * weight;
  }

  bool may_grow(std::size_t k) const { return !full_[k] && !plan_.all_axes[k].split.whole(); }

  // The shorter burst grows first. When neither can, the tile takes the nearest source rows.
  std::optional<std::size_t> axis_to_grow() const {
    const auto usable = [&](const Burst& burst) {
      return burst.open_axis && !full_[*burst.open_axis];
    };
    const Burst& in = layout_.in();
    const Burst& out = layout_.out();
    if (style_ == TileStyle::repeats_first && (out.bytes >= 4 * block_bytes || !usable(out))) {
      for (const std::size_t k : layout_.source_order()) {
        if (plan_.all_axes[k].src == 0 && may_grow(k)) return k;
      }
    }
    const bool out_is_short = out.bytes < std::max(in.bytes * output_weight(), 2 * block_bytes);
    if (usable(out) && (out_is_short || !usable(in))) return out.open_axis;
    if (usable(in)) return in.open_axis;
    for (const std::size_t k : layout_.source_order()) {
      if (may_grow(k)) return k;
    }
    return std::nullopt;
  }

  // Doubles one axis after another, up to `tile_bytes`. Only the rows strategy can cut an inner
  // row.
  bool grow(std::int64_t tile_bytes) {
    const Split& inner = plan_.all_axes[0].split;
    std::int64_t bytes = inner.size;
    if (plan_.strategy == Strategy::rows && bytes > tile_bytes) {
      bytes = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile_bytes)));
    }
    while (!resize(0, bytes)) {
      if (plan_.strategy != Strategy::rows || bytes <= 2 * block_bytes) return false;
      bytes = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes - 1)));
    }
    while (const auto k = axis_to_grow()) {
      const Split& split = plan_.all_axes[*k].split;
      const std::int64_t extent = std::min<std::int64_t>(2 * split.tile, split.size);
      const std::int64_t grown = bytes / split.tile * extent;
      const std::int64_t least_bytes = (plan_.strategy == Strategy::patch ? 4 : 2) * block_bytes;
      const bool needed = !plan_.rules.unaligned && layout_.out().bytes < least_bytes &&
                          k == layout_.out().open_axis;
      if (grown > tile_bytes && !needed) {
        last_ = k;
        break;
      }
      full_[*k] = !resize(*k, extent);
      if (!full_[*k]) bytes = grown;
    }
    return true;
  }

  // Cuts fall on lines where whole rows are lines, and otherwise on blocks.
  std::int64_t granule(const CopyAxis& axis) const {
    std::int64_t items = 1;
    for (const auto& [in_burst, stride] :
         {std::pair{axis.in_burst, axis.src}, {axis.out_burst, axis.dst}}) {
      if (in_burst == 0) continue;
      const std::int64_t bytes = std::abs(stride);
      const bool on_lines =
          bytes * axis.split.size % line_bytes_ == 0 || bytes * axis.split.tile >= 8 * line_bytes_;
      const std::int64_t unit = on_lines ? line_bytes_ : block_bytes;
      items = std::max(items, unit / std::min(unit, bytes & -bytes));
    }
    return std::min<std::int64_t>(items, std::bit_floor<std::uint32_t>(axis.split.tile));
  }

  void split_into(std::size_t k, std::int64_t pieces) {
    const CopyAxis& axis = plan_.all_axes[k];
    const std::int64_t extent = round_up(ceil_div(axis.split.size, pieces), granule(axis));
    if (extent != axis.split.tile && !axis.split.whole()) resize(k, extent);
  }

  // Stretches the axis that was next to grow until no more than `tiles` remain, and evens out the
  // pieces of the others.
  void balance(std::int64_t tiles) {
    if (last_) {
      const std::int64_t others = plan_.count_tiles() / plan_.all_axes[*last_].split.pieces();
      const std::int64_t pieces = std::max<std::int64_t>(tiles / others, 1);
      if (pieces < plan_.all_axes[*last_].split.pieces()) split_into(*last_, pieces);
    }
    for (std::size_t k = 0; k < plan_.rank; ++k) split_into(k, plan_.all_axes[k].split.pieces());
  }

  // Without unaligned moves, every burst that is stored should hold at least a block.
  void keep_bursts_whole() {
    const Burst& out = layout_.out();
    plan_.patches = out.bytes < block_bytes;
    if (plan_.patches || !out.open_axis) return;
    CopyAxis& axis = plan_.all_axes[*out.open_axis];
    const std::int64_t item_bytes = out.bytes - (axis.split.tile - 1) * axis.dst;
    const std::int64_t least =
        1 + ceil_div(std::max<std::int64_t>(block_bytes - item_bytes, 0), axis.dst);
    const auto tail = [&] { return (axis.split.size - 1) % axis.split.tile + 1; };
    if (axis.reversed() && axis.split.pieces() == 2 && tail() < least) {
      // A full tile's load from the end of a lengthened first one would pass the axis.
      resize(*out.open_axis, ceil_div(axis.split.size, 2));
    }
    plan_.patches = axis.split.tile + tail() < 2 * least;
    if (!plan_.patches) axis.split.least_tail = static_cast<std::int32_t>(least);
  }

  // Tiles that follow each other then share source lines.
  void order_walk() {
    const std::array<CopyAxis, max_copy_axes> axes = plan_.all_axes;
    std::size_t place = 1;
    for (const std::size_t k : layout_.source_order()) plan_.all_axes[place++] = axes[k];
  }

  CopyPlan& plan_;
  TileLayout layout_;
  std::int64_t line_bytes_;
  TileStyle style_;
  std::array<bool, max_copy_axes> full_{};
  std::optional<std::size_t> last_;
};

}  // namespace

bool shape_tiles(CopyPlan& plan, std::int64_t step_bytes, std::int64_t line_bytes,
                 TileStyle style) {
  return TileShaper(plan, line_bytes, style).shape(step_bytes);
}

}  // namespace npusim::kernels
