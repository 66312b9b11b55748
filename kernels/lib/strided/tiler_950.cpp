#include "kernels/lib/strided/tiler_950.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/lib/strided/copy_program.hpp"
#include "kernels/lib/strided/copy_tiling.hpp"
#include "kernels/lib/strided/thread_copy.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

constexpr UncertainCount code_bytes_950{"950 code", 4 * kib, 2 * kib, 12 * kib, Origin::assumed};
// Both are fitted by trial to the shortest launches, whose pipe times are not known.
constexpr UncertainCount setup_operations_950{"950 set-up", 250, 60, 500, Origin::fitted};
constexpr UncertainCount gather_setup_operations{"950 gather set-up", 900, 250, 1500,
                                                 Origin::fitted};

// Inferred: a small copy is spread over the cores, in tiles of no less than this.
constexpr std::int64_t least_tile_bytes = 2 * kib;

// Gives the axis up to `most` items, in whole blocks if it is cut. Returns whether it is whole.
bool take(CopyAxis& axis, std::int64_t most, std::int64_t item_bytes) {
  const std::int64_t granule = std::max<std::int64_t>(block_bytes / item_bytes, 1);
  const std::int64_t extent = most >= axis.split.size ? axis.split.size
                              : most >= granule       ? round_down(most, granule)
                                                      : most;
  axis.split.tile = std::max(axis.split.tile, static_cast<std::int32_t>(extent));
  return axis.split.whole();
}

void cut_tile(CopyPlan& plan, const TileLayout& layout, TileForm form, std::int64_t tile_bytes) {
  for (CopyAxis& axis : plan.axes()) axis.split.tile = 1;
  const std::int64_t row = plan.inner_bytes();
  if (!take(plan.all_axes[0], plan.strategy == Strategy::rows ? tile_bytes : row, 1)) return;
  const std::int64_t rows = std::max<std::int64_t>(tile_bytes / row, 1);
  std::int64_t taken = 1;
  if (form == TileForm::square) {
    const auto side = static_cast<std::int64_t>(std::sqrt(static_cast<double>(rows)));
    for (const std::size_t k : layout.source_order()) {
      CopyAxis& axis = plan.all_axes[k];
      const bool whole = take(axis, side / taken, row);
      taken *= axis.split.tile;
      if (!whole) break;
    }
  }
  for (CopyAxis& axis : plan.axes().subspan(1)) {
    taken /= axis.split.tile;
    const bool whole = take(axis, rows / taken, row);
    taken *= axis.split.tile;
    if (!whole) break;
  }
}

}  // namespace

bool has_950_modes(const Chip& chip) {
  return chip.dma_unaligned && (chip.dma_has_loops || chip.vector_has_register_gather ||
                                chip.dma_max_dims > 2 || chip.simt_threads > 0);
}

Tiler950::Tiler950(const TilingRequest& request, const CopyJob& job)
    : request_(request),
      element_bytes_(npusim::element_bytes(request.dtype)),
      bytes_(byte_size(job.dst.shape, request.dtype)),
      merged_(merged_axes(job, element_bytes_)) {
  merged_.rules =
      move_rules(request.chip, element_bytes_, scalar_costs(request, setup_operations_950));
}

Tiler950::Tiler950(const TilingRequest& request)
    : Tiler950(request, dense_copy_of(source_view(request.op))) {}

Tiler950::Outcome Tiler950::in_tiles(Mode950 mode, Strategy strategy, TileForm form,
                                     int buffers) const {
  CopyPlan plan = merged_;
  plan.strategy = strategy;
  plan.buffers = static_cast<std::uint8_t>(buffers);
  if (strategy == Strategy::gather)
    plan.rules.scalar = scalar_costs(request_, gather_setup_operations);
  TileLayout layout(plan, request_.chip.l2_line_bytes, TileStyle::long_reads);
  if (!layout.applies()) return std::nullopt;
  const std::int64_t room =
      std::min(buffer_bytes(), max_step_bytes) / buffers / (reorders_in_buffer(strategy) ? 2 : 1);
  // Extents are rounded down, so a core's share must grow until no core needs a second tile.
  std::int64_t bytes = std::max(ceil_div(bytes_, request_.cores), least_tile_bytes);
  for (; bytes < room; bytes += bytes / 32) {
    cut_tile(plan, layout, form, bytes);
    if (plan.count_tiles() <= request_.cores) break;
  }
  // Padding, gaps and a table of offsets take their room from the tile.
  for (bytes = std::min(bytes, room); bytes >= block_bytes; bytes -= bytes / 8) {
    cut_tile(plan, layout, form, bytes);
    if (!layout.lay_out()) continue;
    plan.tiles = plan.count_tiles();
    plan.blocks = static_cast<std::int32_t>(std::min(plan.tiles, request_.cores));
    return Tiled950{mode, plan};
  }
  return std::nullopt;
}

Tiler950::Outcome Tiler950::by_rows(Mode950 mode) const {
  if (!request_.chip.dma_has_loops) return std::nullopt;
  return in_tiles(mode, Strategy::rows, TileForm::result_rows, 2);
}

Tiler950::Outcome Tiler950::by_gather(Mode950 mode, TileForm form) const {
  if (!request_.chip.vector_has_register_gather) return std::nullopt;
  return in_tiles(mode, Strategy::gather, form, 2);
}

Tiler950::Outcome Tiler950::by_fill(Mode950 mode) const {
  if (!request_.chip.vector_has_register_gather) return std::nullopt;
  return in_tiles(mode, Strategy::fill, TileForm::result_rows, 2);
}

Tiler950::Outcome Tiler950::by_nddma(Mode950 mode, TileForm form, int buffers) const {
  return in_tiles(mode, Strategy::nd_load, form, buffers);
}

Tiler950::Outcome Tiler950::by_threads(Mode950 mode, std::int64_t most_threads) const {
  CopyPlan plan = merged_;
  plan.strategy = Strategy::threads;
  plan.blocks = static_cast<std::int32_t>(request_.cores);
  if (!share_among_threads(plan, std::min(most_threads, request_.chip.simt_threads))) {
    return std::nullopt;
  }
  return Tiled950{mode, plan};
}

Tiling tiling_of(const Tiled950& tiled, const TilingRequest& request) {
  Tiling tiling = tiling_of({&tiled.plan, 1}, request);
  tiling.key = tiled.mode.key;
  tiling.strategy = tiled.mode.name;
  return tiling;
}

Kernel with_modes(Kernel kernel, std::span<const Mode950> modes) {
  for (const Mode950& mode : modes) {
    kernel.variants.push_back(
        {.key = mode.key, .vector = strided_copy_program, .code_bytes = code_bytes_950});
  }
  kernel.max_tiling_bytes = std::max<std::int64_t>(kernel.max_tiling_bytes, sizeof(CopyPlan));
  return kernel;
}

}  // namespace npusim::kernels
