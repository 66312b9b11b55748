// BroadcastTo: repeats a dense tensor along new axes and those of extent 1.
#include "kernels/op_views.hpp"
#include "kernels/stock.hpp"
#include "kernels/strided/copy_tiling.hpp"

namespace npusim::kernels {
namespace {

Tiling tile_broadcast_to(const TilingRequest& request) {
  const CopyJob job = dense_copy_of(source_view(std::get<op::BroadcastTo>(request.op)));
  const Habits habits{.scalar = scalar_costs(request.chip, request.chip.setup_broadcast_cycles),
                      .blocks = blocks_for(byte_size(job.dst.shape, request.dtype), 4 * kib)};
  return tile_copy(job, request, habits);
}

}  // namespace

Kernel broadcast_to_kernel() { return copy_kernel("BroadcastTo", tile_broadcast_to); }

}  // namespace npusim::kernels
