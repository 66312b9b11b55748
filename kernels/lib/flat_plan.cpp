#include "kernels/lib/flat_plan.hpp"

#include <algorithm>

#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

// Both are inferred from measured block counts.
constexpr std::int64_t share_granule = 128;
constexpr std::int64_t least_share_bytes = 4 * kib;

}  // namespace

std::int64_t elementwise_share(std::int64_t elements, std::int64_t widest_bytes,
                               std::int64_t cores) {
  elements = std::max<std::int64_t>(elements, 1);
  const std::int64_t blocks = std::min(ceil_div(elements * widest_bytes, least_share_bytes), cores);
  return round_up(ceil_div(elements, blocks), share_granule);
}

FlatPlan plan_flat(std::int64_t elements, std::int64_t share, std::int64_t held_bytes,
                   const TilingRequest& request, const ScalarCosts& scalar) {
  const MoveRules rules = move_rules(request.chip, 1, scalar);
  const std::int64_t most =
      round_down(std::min<std::int64_t>(rules.ub_end, max_move_bytes) / held_bytes, share_granule);
  if (most == 0) refuse_small_buffer(request);
  const std::int64_t even = round_up(ceil_div(share, ceil_div(share, most)), share_granule);
  return {elements, share, rules, static_cast<std::int32_t>(even)};
}

Tiling tiling_of(const FlatPlan& plan) {
  return {.blocks = std::max<std::int64_t>(ceil_div(plan.elements, plan.share), 1),
          .strategy = "flat",
          .tile_shape = {std::min<std::int64_t>(plan.tile, plan.elements)}};
}

}  // namespace npusim::kernels
