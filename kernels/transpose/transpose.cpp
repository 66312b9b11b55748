// Transpose: permutes the axes of a dense tensor.
#include "kernels/op_views.hpp"
#include "kernels/stock.hpp"
#include "kernels/strided/copy_tiling.hpp"

namespace npusim::kernels {
namespace {

Tiling tile_transpose(const TilingRequest& request) {
  const CopyJob job = dense_copy_of(source_view(std::get<op::Transpose>(request.op)));
  const Habits habits{.scalar = scalar_costs(request.chip, request.chip.setup_transpose_cycles),
                      .blocks = request.cores,
                      .launches_idle_blocks = true};
  return tile_copy(job, request, habits);
}

}  // namespace

Kernel transpose_kernel() { return copy_kernel("Transpose", tile_transpose); }

}  // namespace npusim::kernels
