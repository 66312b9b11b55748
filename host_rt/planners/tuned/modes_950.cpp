#include "host_rt/planners/tuned/modes_950.hpp"

#include "base/overloaded.hpp"
#include "kernels/lib/strided/copy_estimate.hpp"
#include "kernels/vendor/as_strided/as_strided_950.hpp"
#include "kernels/vendor/broadcast_to/broadcast_to_950.hpp"
#include "kernels/vendor/slice/slice_950.hpp"
#include "kernels/vendor/strided_slice/strided_slice_950.hpp"
#include "kernels/vendor/transpose/transpose_950.hpp"
#include "kernels/vendor/view_copy/view_copy_950.hpp"

namespace npusim::tuned {

std::optional<double> estimate_950_ns(const Step& step, const Chip& chip) {
  using namespace kernels;
  const TilingRequest request{step.op, step.dtype, chip, chip.vector_cores};
  const std::optional<Tiled950> tiled = std::visit(
      Overloaded{[&](const op::Transpose&) { return tile_transpose_950(request); },
                 [&](const op::Slice&) { return tile_slice_950(request); },
                 [&](const op::StridedSlice&) { return tile_strided_slice_950(request); },
                 [&](const op::AsStrided&) { return tile_as_strided_950(request); },
                 [&](const op::BroadcastTo&) { return tile_broadcast_to_950(request); },
                 [&](const op::ViewCopy&) { return tile_view_copy_950(request); },
                 [](const auto&) { return std::optional<Tiled950>(); }},
      step.op);
  if (!tiled) return std::nullopt;
  const CopyPlan& plan = tiled->plan;
  const auto set_up = static_cast<double>(
      chip.scalar_entry_cycles + plan.rules.scalar.setup_cycles +
      static_cast<std::int64_t>(plan.used_bytes() / 8) * chip.scalar_cache_hit_cycles);
  return chip.firmware_task_start_ns + chip.firmware_block_start_ns + 2 * chip.l2_latency_ns +
         (set_up + estimate_copy(chip, plan).cycles) * 1000 / chip.clock_mhz;
}

}  // namespace npusim::tuned
