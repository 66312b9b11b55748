#include "kernels/fused_copy/fused_copy.hpp"

#include "kernels/stock.hpp"
#include "kernels/strided/copy_tiling.hpp"

namespace npusim {
namespace kernels {
namespace {

Tiling tile_fused_copy(const TilingRequest& request) {
  const auto& copy = std::get<op::FusedCopy>(request.op);
  const Chip& chip = request.chip;
  Habits habits{.scalar = with_setup(chip.setup_slice_cycles + chip.setup_fused_extra_cycles),
                .blocks = blocks_for(byte_size(copy.dst.shape, request.dtype), kib)};
  if (copy.tuning.blocks > 0) habits.blocks = copy.tuning.blocks;
  if (copy.tuning.tile_bytes > 0) habits.tile_bytes = copy.tuning.tile_bytes;
  std::span<const Strategy> strategies = all_strategies;
  if (copy.tuning.variant > 0) strategies = strategies.subspan((copy.tuning.variant - 1) % 8, 1);
  return tile_copy({copy.src, copy.dst}, request, habits, strategies);
}

}  // namespace

Kernel fused_copy_kernel() { return copy_kernel("FusedCopy", tile_fused_copy); }

}  // namespace kernels

std::vector<op::FusedTuning> fused_tunings(const op::FusedCopy&, DType, const Chip&) {
  return {{.tile_bytes = 8 * kib}, {.tile_bytes = 16 * kib}};
}

}  // namespace npusim
