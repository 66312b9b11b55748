#include "kernels/strided/copy_tiling.hpp"

#include <utility>

#include "kernels/strided/copy_program.hpp"
#include "kernels/strided/tile_shape.hpp"
#include "kernels/tile/tiling_data.hpp"

namespace npusim::kernels {
namespace {

// Simpler tilings are considered first, and a later one must promise clearly more.
constexpr double worthwhile_gain = 1.02;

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

CopyPlanner::CopyPlanner(const CopyJob& job, const TilingRequest& request)
    : request_(request),
      empty_(element_count(job.dst.shape) == 0),
      merged_(empty_ ? CopyPlan{} : merged_axes(job, element_bytes(request.dtype))) {}

void CopyPlanner::consider(const Habits& habits, std::span<const Strategy> strategies) {
  const Chip& chip = request_.chip;
  merged_.rules = move_rules(chip, element_bytes(request_.dtype), habits.scalar);
  if (empty_) {
    best_ = merged_;
    return;
  }
  merged_.blocks = static_cast<std::int32_t>(std::min(habits.blocks, request_.cores));
  merged_.buffers = static_cast<std::uint8_t>(habits.buffers);
  for (const Strategy strategy : strategies) {
    CopyPlan plan = merged_;
    plan.strategy = strategy;
    if (!shape_tiles(plan, habits.tile_bytes_within(plan.rules.ub_end), chip.l2_line_bytes))
      continue;
    const CopyEstimate estimate = estimate_copy(chip, plan);
    if (best_ && estimate.cycles * worthwhile_gain >= estimate_.cycles) continue;
    best_ = plan;
    estimate_ = estimate;
  }
}

const CopyPlan& CopyPlanner::best() const {
  if (!best_) refuse_small_buffer(request_);
  return *best_;
}

CopyPlan plan_copy(const CopyJob& job, const TilingRequest& request, const Habits& habits,
                   std::span<const Strategy> strategies) {
  CopyPlanner planner(job, request);
  planner.consider(habits, strategies);
  if ((!planner.has_plan() || planner.best().patches) &&
      strategies.size() < all_strategies.size()) {
    planner.consider(habits, all_strategies);
  }
  return planner.best();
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
