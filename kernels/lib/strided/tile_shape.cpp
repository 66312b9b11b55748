#include "kernels/lib/strided/tile_shape.hpp"

#include <bit>
#include <cstdlib>

#include "kernels/lib/strided/tile_layout.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

// Patches of different blocks can meet, unless each word has the 32 bytes from its start to itself.
bool needs_one_block(const CopyPlan& plan) {
  if (!plan.patches) return false;
  std::int64_t reach = block_bytes;
  for (const CopyAxis& axis : plan.axes().subspan(1)) {
    if (axis.dst < reach) return true;
    reach += (axis.cut.size - 1) * axis.dst;
  }
  return plan.word_bytes() >= block_bytes;
}

class TileShaper {
 public:
  TileShaper(CopyPlan& plan, std::int64_t line_bytes)
      : plan_(plan), layout_(plan, line_bytes), line_bytes_(line_bytes) {}

  bool shape(std::int64_t step_bytes) {
    if (!layout_.applies()) return false;
    std::int64_t bytes = 1;
    for (const CopyAxis& axis : plan_.axes()) bytes *= axis.cut.size;
    const std::int64_t steps = ceil_div(ceil_div(bytes, plan_.blocks), step_bytes) * plan_.blocks;
    const std::int64_t tiles = steps * plan_.tiles_per_step();
    if (!grow(std::max(ceil_div(bytes, tiles), 2 * block_bytes))) return false;
    balance(tiles);
    plan_.tiles = tile_count();
    if (!plan_.rules.unaligned) keep_runs_whole();
    plan_.blocks = static_cast<std::int32_t>(
        needs_one_block(plan_) ? 1 : std::min<std::int64_t>(plan_.blocks, plan_.tiles));
    order_walk();
    return true;
  }

 private:
  std::int64_t tile_count() const {
    std::int64_t count = 1;
    for (const CopyAxis& axis : plan_.axes()) count *= axis.cut.pieces();
    return count;
  }

  // Keeps the new extent only if the tile still fits.
  bool resize(std::size_t k, std::int64_t extent) {
    Cut& cut = plan_.all_axes[k].cut;
    if (std::min(extent, cut.size) > plan_.rules.ub_end) return false;
    const std::int32_t before = cut.tile;
    cut.tile = static_cast<std::int32_t>(std::min(extent, cut.size));
    if (layout_.lay_out()) return true;
    cut.tile = before;
    layout_.lay_out();
    return false;
  }

  // Output runs matter more where they end inside a block, and where each input run makes several.
  std::int64_t output_weight() const {
    std::int64_t weight = 1;
    for (const CopyAxis& axis : plan_.axes()) {
      if (axis.src == 0) weight *= axis.cut.tile;
    }
    const CopyAxis& open = plan_.all_axes[layout_.out().open_axis.value_or(0)];
    return open.cut.size * open.dst % block_bytes == 0 ? weight : 4 * weight;
  }

  // The shorter run grows first. When neither can, the tile takes the nearest source rows.
  std::optional<std::size_t> axis_to_grow() const {
    const auto usable = [&](const Run& run) { return run.open_axis && !full_[*run.open_axis]; };
    const Run& in = layout_.in();
    const Run& out = layout_.out();
    const bool out_is_short = out.bytes < std::max(in.bytes * output_weight(), 2 * block_bytes);
    if (usable(out) && (out_is_short || !usable(in))) return out.open_axis;
    if (usable(in)) return in.open_axis;
    for (const std::size_t k : layout_.source_order()) {
      if (!full_[k] && !plan_.all_axes[k].cut.whole()) return k;
    }
    return std::nullopt;
  }

  // Doubles one axis after another, up to `tile_bytes`. Only the rows strategy can cut a word.
  bool grow(std::int64_t tile_bytes) {
    const Cut& word = plan_.all_axes[0].cut;
    std::int64_t bytes = word.size;
    if (plan_.strategy == Strategy::rows && bytes > tile_bytes) {
      bytes = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile_bytes)));
    }
    while (!resize(0, bytes)) {
      if (plan_.strategy != Strategy::rows || bytes <= 2 * block_bytes) return false;
      bytes = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes - 1)));
    }
    while (const auto k = axis_to_grow()) {
      const Cut& cut = plan_.all_axes[*k].cut;
      const std::int64_t extent = std::min<std::int64_t>(2 * cut.tile, cut.size);
      const std::int64_t grown = bytes / cut.tile * extent;
      const bool needed = !plan_.rules.unaligned && layout_.out().bytes < 2 * block_bytes &&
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
    for (const auto& [in_run, stride] :
         {std::pair{axis.in_run, axis.src}, {axis.out_run, axis.dst}}) {
      if (in_run == 0) continue;
      const std::int64_t bytes = std::abs(stride);
      const bool on_lines =
          bytes * axis.cut.size % line_bytes_ == 0 || bytes * axis.cut.tile >= 8 * line_bytes_;
      const std::int64_t unit = on_lines ? line_bytes_ : block_bytes;
      items = std::max(items, unit / std::min(unit, bytes & -bytes));
    }
    return std::min<std::int64_t>(items, std::bit_floor<std::uint32_t>(axis.cut.tile));
  }

  void cut_into(std::size_t k, std::int64_t pieces) {
    const CopyAxis& axis = plan_.all_axes[k];
    const std::int64_t extent = round_up(ceil_div(axis.cut.size, pieces), granule(axis));
    if (extent != axis.cut.tile && !axis.cut.whole()) resize(k, extent);
  }

  // Stretches the axis that was next to grow until no more than `tiles` remain, and evens out the
  // pieces of the others.
  void balance(std::int64_t tiles) {
    if (last_) {
      const std::int64_t others = tile_count() / plan_.all_axes[*last_].cut.pieces();
      const std::int64_t pieces = std::max<std::int64_t>(tiles / others, 1);
      if (pieces < plan_.all_axes[*last_].cut.pieces()) cut_into(*last_, pieces);
    }
    for (std::size_t k = 0; k < plan_.rank; ++k) cut_into(k, plan_.all_axes[k].cut.pieces());
  }

  // Without unaligned moves, every run that is stored should hold at least a block.
  void keep_runs_whole() {
    const Run& out = layout_.out();
    plan_.patches = out.bytes < block_bytes;
    if (plan_.patches || !out.open_axis) return;
    CopyAxis& axis = plan_.all_axes[*out.open_axis];
    const std::int64_t least = ceil_div(block_bytes, axis.dst);
    const auto tail = [&] { return (axis.cut.size - 1) % axis.cut.tile + 1; };
    if (axis.reversed() && axis.cut.pieces() == 2 && tail() < least) {
      // A full tile's load from the end of a lengthened first one would pass the axis.
      resize(*out.open_axis, ceil_div(axis.cut.size, 2));
    }
    plan_.patches = axis.cut.tile + tail() < 2 * least;
    if (!plan_.patches) axis.cut.least_tail = static_cast<std::int32_t>(least);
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
  std::array<bool, max_copy_axes> full_{};
  std::optional<std::size_t> last_;
};

}  // namespace

bool shape_tiles(CopyPlan& plan, std::int64_t step_bytes, std::int64_t line_bytes) {
  return TileShaper(plan, line_bytes).shape(step_bytes);
}

}  // namespace npusim::kernels
