// Transpose: permutes the axes of a dense tensor.
#include "kernels/op_views.hpp"
#include "kernels/stock.hpp"
#include "kernels/strided/copy_tiling.hpp"
#include "kernels/strided/tile_costs.hpp"

namespace npusim::kernels {
namespace {

// Like the vendor's, it starts every core, and is cheap only while rows are whole blocks.
Tiling tile_transpose(const TilingRequest& request) {
  const Chip& chip = request.chip;
  const CopyJob job = dense_copy_of(source_view(std::get<op::Transpose>(request.op)));
  const Habits habits{.scalar = with_setup(chip.setup_transpose_cycles),
                      .blocks = request.cores,
                      .launches_idle_blocks = true,
                      .tile_bytes = share_of_buffer(chip, chip.transpose_tile_share)};
  CopyPlan plan = plan_copy(job, request, habits);
  if (plan.rank > 1 && plan.word_bytes() % isa::block_bytes != 0) {
    ScalarCosts& scalar = plan.rules.scalar;
    charge(scalar.setup_cycles, plan, chip.setup_transpose_table_cycles, kib);
    if (reorders_elements(plan)) {
      charge(scalar.tile_cycles, plan, chip.loop_transpose_reorder_cycles, kib);
    } else {
      charge(scalar.tile_cycles, plan, chip.loop_transpose_ragged_row_cycles, plan.word_bytes());
    }
  }
  return tiling_of({&plan, 1}, request, habits);
}

}  // namespace

Kernel transpose_kernel() { return copy_kernel("Transpose", tile_transpose); }

}  // namespace npusim::kernels
