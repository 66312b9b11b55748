#include "kernels/lib/flat_plan.hpp"

#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {

FlatPlan plan_flat(std::int64_t elements, std::int64_t buffer_bytes, std::int64_t out_bytes,
                   const TilingRequest& request, const TilingPolicy& policy) {
  // Any type's tiles then start on a block, and the last two can share out a short tail.
  constexpr std::int64_t least_tile = 2 * isa::block_bytes;
  constexpr std::int64_t max_tile_bytes = mib;
  const Chip& chip = request.chip;
  const MoveRules rules = move_rules(chip, 1, policy.scalar);
  const std::int64_t room = std::min<std::int64_t>(rules.ub_end / policy.buffers, max_tile_bytes);
  if (room < least_tile * buffer_bytes) refuse_small_buffer(request);
  const std::int64_t most = std::max(
      round_down(std::min(room, policy.tile_bytes_within(rules.ub_end)) / buffer_bytes, least_tile),
      least_tile);
  const std::int64_t blocks = std::min(policy.blocks, request.cores);
  const std::int64_t share = std::max<std::int64_t>(ceil_div(elements, blocks), 1);
  const std::int64_t even = ceil_div(share, ceil_div(share, most));
  // Tiles of many lines start on one.
  const std::int64_t line = std::max(chip.l2_line_bytes, least_tile);
  const std::int64_t granule = even >= 4 * line ? line : least_tile;
  const Split split{
      .size = elements,
      .tile =
          static_cast<std::int32_t>(std::min(round_up(even, granule), round_down(most, granule))),
      .least_tail = static_cast<std::int32_t>(rules.unaligned ? 1 : isa::block_bytes / out_bytes)};
  return {split, rules,
          static_cast<std::int16_t>(std::clamp<std::int64_t>(split.pieces(), 1, blocks)),
          static_cast<std::int16_t>(policy.buffers)};
}

Tiling tiling_of(const FlatPlan& plan, const TilingRequest& request, const TilingPolicy& policy) {
  return {
      .blocks = policy.launches_idle_blocks ? std::min(policy.blocks, request.cores) : plan.blocks,
      .strategy = "flat",
      .tile_shape = {std::min<std::int64_t>(plan.split.tile, plan.split.size)}};
}

}  // namespace npusim::kernels
