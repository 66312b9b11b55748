#include "kernels/lib/strided/copy_tiling.hpp"

#include <cstdlib>

#include "kernels/lib/strided/thread_copy.hpp"
#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

// In elements, from the destination's outermost axis to its innermost.
Dims tile_shape_of(CopyPlan plan, std::int64_t element_bytes) {
  if (plan.strategy == Strategy::threads) return {plan.threads};
  std::ranges::sort(plan.axes().subspan(1), {}, &CopyAxis::dst);
  plan.all_axes[0].split.tile /= static_cast<std::int32_t>(element_bytes);
  Dims shape;
  for (std::size_t k = plan.rank; k-- > 0;) {
    const std::int64_t extent = plan.all_axes[k].split.tile;
    if (k > 0 || extent > 1 || shape.empty()) shape.push_back(extent);
  }
  return shape;
}

}  // namespace

std::string_view strategy_name(Strategy strategy) {
  constexpr std::array<std::string_view, all_strategies.size()> names{
      "rows",       "blocks",  "transpose", "fill",  "gather",
      "interleave", "nd-load", "scalar",    "patch", "threads"};
  return names.at(static_cast<std::size_t>(strategy) - 1);
}

CopyPlanner::CopyPlanner(const CopyJob& job, const TilingRequest& request)
    : request_(request),
      empty_(element_count(job.dst.shape) == 0),
      merged_(empty_ ? CopyPlan{} : merged_axes(job, element_bytes(request.dtype))) {}

bool CopyPlanner::could_differ(TileStyle style, Strategy strategy) const {
  const std::int64_t line_bytes = request_.chip.l2_line_bytes;
  return std::ranges::any_of(merged_.axes(), [&](const CopyAxis& axis) {
    if (style == TileStyle::repeats_first) return axis.src == 0;
    return reorders_in_buffer(strategy) && strategy != Strategy::transpose &&
           std::abs(axis.src) > line_bytes / 4 && std::abs(axis.src) <= line_bytes;
  });
}

std::optional<CopyEstimate> CopyPlanner::consider(const TileTarget& target, Strategy strategy) {
  std::optional<CopyEstimate> best = consider(target, strategy, TileStyle::plain);
  for (const TileStyle style : {TileStyle::repeats_first, TileStyle::long_reads}) {
    const auto other =
        could_differ(style, strategy) ? consider(target, strategy, style) : std::nullopt;
    if (other && (!best || other->balanced_cycles < best->balanced_cycles)) best = other;
  }
  return best;
}

std::optional<CopyEstimate> CopyPlanner::consider(const TileTarget& target, Strategy strategy,
                                                  TileStyle style) {
  const Chip& chip = request_.chip;
  CopyPlan plan = merged_;
  plan.rules = move_rules(chip, element_bytes(request_.dtype),
                          scalar_costs(request_, strided_setup_operations));
  plan.blocks = static_cast<std::int32_t>(empty_ ? 1 : std::min(target.blocks, request_.cores));
  plan.buffers = static_cast<std::uint8_t>(target.buffers);
  plan.strategy = strategy;
  const std::int64_t step_bytes = target.tile_bytes_within(plan.rules.ub_end);
  // NDDMA is a strategy of its own, which must win by the estimate.
  if (strategy != Strategy::nd_load) plan.rules.max_dims = 2;
  if (!empty_ &&
      !(strategy == Strategy::threads ? share_among_threads(plan, chip.simt_threads)
                                      : shape_tiles(plan, step_bytes, chip.l2_line_bytes, style))) {
    return std::nullopt;
  }
  const CopyEstimate estimate = empty_ ? CopyEstimate{} : estimate_copy(chip, plan);
  if (!best_ || estimate.cycles * worthwhile_gain < best_cycles_) {
    best_ = plan;
    best_cycles_ = estimate.cycles;
  }
  return estimate;
}

const CopyPlan& CopyPlanner::best() const {
  if (!best_) refuse_small_buffer(request_);
  return *best_;
}

CopyPlan plan_copy(const CopyJob& job, const TilingRequest& request, const TileTarget& target) {
  CopyPlanner planner(job, request);
  for (const Strategy strategy : all_strategies) planner.consider(target, strategy);
  return planner.best();
}

Tiling tiling_of(std::span<const CopyPlan> plans, const TilingRequest& request) {
  const CopyPlan& first = plans.front();
  Tiling tiling{.key = static_cast<std::uint64_t>(first.strategy),
                .strategy = std::string(strategy_name(first.strategy)),
                .tile_shape = tile_shape_of(first, element_bytes(request.dtype))};
  for (const CopyPlan& plan : plans) {
    tiling.blocks = std::max<std::int64_t>(tiling.blocks, plan.blocks);
    append_bytes(tiling.data, plan, plan.used_bytes());
  }
  return tiling;
}

CopyJob dense_copy_of(const View& view) { return {view, dense_view(view.shape)}; }

}  // namespace npusim::kernels
