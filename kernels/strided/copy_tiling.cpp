#include "kernels/strided/copy_tiling.hpp"

#include <limits>
#include <utility>

#include "base/error.hpp"
#include "kernels/strided/copy_estimate.hpp"
#include "kernels/strided/copy_program.hpp"
#include "kernels/strided/tile_shape.hpp"
#include "kernels/tile/tiling_data.hpp"

namespace npusim::kernels {
namespace {

struct Choice {
  std::optional<CopyPlan> plan;
  double cycles = std::numeric_limits<double>::infinity();
};

void consider(Choice& best, const CopyPlan& merged, const Chip& chip, std::int64_t step_bytes,
              std::span<const Strategy> strategies) {
  for (const Strategy strategy : strategies) {
    CopyPlan plan = merged;
    plan.strategy = strategy;
    if (!shape_tiles(plan, step_bytes, chip.l2_line_bytes)) continue;
    const double cycles = estimate_cycles(chip, plan);
    if (cycles < best.cycles) best = {plan, cycles};
  }
}

// In elements, from the destination's outermost axis to its innermost.
Dims tile_shape_of(CopyPlan plan, std::int64_t element_bytes) {
  std::ranges::sort(plan.axes().subspan(1), {}, &CopyAxis::dst);
  plan.all_axes[0].cut.tile /= static_cast<std::int32_t>(element_bytes);
  Dims shape;
  for (std::size_t k = plan.rank; k-- > 0;) {
    const std::int64_t extent = plan.all_axes[k].cut.tile;
    if (k > 0 || extent > 1 || shape.empty()) shape.push_back(extent);
  }
  return shape;
}

}  // namespace

std::string_view strategy_name(Strategy strategy) {
  constexpr std::array<std::string_view, all_strategies.size()> names{
      "rows", "blocks", "transpose", "fill", "gather", "interleave", "nd-load", "scalar"};
  return names.at(static_cast<std::size_t>(strategy) - 1);
}

CopyPlan plan_copy(const CopyJob& job, const TilingRequest& request, const Habits& habits,
                   std::span<const Strategy> strategies) {
  const Chip& chip = request.chip;
  const std::int64_t bytes = element_bytes(request.dtype);
  const bool empty = element_count(job.dst.shape) == 0;
  CopyPlan merged = empty ? CopyPlan{} : merged_axes(job, bytes);
  merged.rules = move_rules(chip, bytes, habits.scalar);
  if (empty) return merged;
  merged.blocks = static_cast<std::int32_t>(std::min(habits.blocks, request.cores));
  merged.buffers = static_cast<std::uint8_t>(habits.buffers);

  const std::int64_t step_bytes = std::min<std::int64_t>(habits.tile_bytes, merged.rules.ub_end);
  Choice best;
  if (step_bytes > 0) consider(best, merged, chip, step_bytes, strategies);
  if (step_bytes > 0 && strategies.size() < all_strategies.size() &&
      (!best.plan || best.plan->patches)) {
    consider(best, merged, chip, step_bytes, all_strategies);
  }
  if (!best.plan)
    fail("ub.kib is {}, too small for any tile of {}", chip.ub_kib, op_name(request.op));
  return *best.plan;
}

Tiling tiling_of(std::span<const CopyPlan> plans, const TilingRequest& request,
                 const Habits& habits) {
  const CopyPlan& first = plans.front();
  Tiling tiling{.key = static_cast<std::uint64_t>(first.strategy),
                .strategy = std::string(strategy_name(first.strategy)),
                .tile_shape = tile_shape_of(first, element_bytes(request.dtype))};
  if (habits.launches_idle_blocks) tiling.blocks = std::min(habits.blocks, request.cores);
  const bool patches = std::ranges::any_of(plans, &CopyPlan::patches);
  for (const CopyPlan& given : plans) {
    CopyPlan plan = given;
    plan.has_next = &given != &plans.back();
    if (patches) plan.blocks = 1;
    tiling.blocks = std::max<std::int64_t>(tiling.blocks, plan.blocks);
    append_bytes(tiling.data, plan, plan.used_bytes());
  }
  return tiling;
}

Tiling tile_copy(const CopyJob& job, const TilingRequest& request, const Habits& habits,
                 std::span<const Strategy> strategies) {
  const CopyPlan plan = plan_copy(job, request, habits, strategies);
  return tiling_of({&plan, 1}, request, habits);
}

CopyJob dense_copy_of(const View& view) { return {view, dense_view(view.shape)}; }

Kernel copy_kernel(std::string name, std::function<Tiling(const TilingRequest&)> tile,
                   std::int64_t max_plans) {
  Kernel kernel{.name = std::move(name),
                .tile = std::move(tile),
                .max_tiling_bytes = max_plans * static_cast<std::int64_t>(sizeof(CopyPlan))};
  for (const Strategy strategy : all_strategies) {
    kernel.variants.push_back({static_cast<std::uint64_t>(strategy), copy_kernel_program});
  }
  return kernel;
}

}  // namespace npusim::kernels
