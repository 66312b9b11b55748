#include "kernels/fused/fused_copy/fused_copy.hpp"

#include <limits>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "kernels/fused/fused_copy/usual_resources.hpp"
#include "kernels/lib/op_shapes.hpp"
#include "kernels/lib/strided/copy_program.hpp"
#include "kernels/lib/strided/copy_tiling.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"

namespace npusim {
namespace kernels {
namespace {

OpShapes fused_copy_shapes(const Op& op) {
  const auto& [src, dst, tuning] = std::get<op::FusedCopy>(op);
  if (tuning.blocks < 0 || tuning.tile_bytes < 0 || tuning.variant < 0) {
    fail("tuning cannot be negative, but has blocks {}, tile_bytes {} and variant {}",
         tuning.blocks, tuning.tile_bytes, tuning.variant);
  }
  return copy_shapes(src, dst);
}

OpParameter tuning_parameter(std::string key, std::int64_t op::FusedTuning::* member) {
  return {std::move(key),
          std::int64_t{0},
          {.presence = Presence::rare},
          [member](const Op& op) { return op::Value(std::get<op::FusedCopy>(op).tuning.*member); },
          [member](Op& op, const op::Value& value) {
            std::get<op::FusedCopy>(op).tuning.*member = std::get<std::int64_t>(value);
          }};
}

// Up to three buffers, as they fit. One that is reordered holds two tiles and their padding.
std::optional<CopyEstimate> consider(CopyPlanner& planner, const Chip& chip, TileTarget target,
                                     Strategy strategy) {
  const std::int64_t ub_bytes = chip.usable_ub_bytes();
  const std::int64_t tile_bytes = target.tile_bytes_within(ub_bytes);
  const std::int64_t held_bytes = reorders_in_buffer(strategy) ? 5 * tile_bytes / 2 : tile_bytes;
  target.buffers = static_cast<int>(std::clamp<std::int64_t>(ub_bytes / held_bytes, 1, 3));
  return planner.consider(target, strategy);
}

void consider_tile_sizes(CopyPlanner& planner, const Chip& chip, Strategy strategy,
                         std::int64_t blocks, std::int64_t bytes) {
  const std::int64_t share = ceil_div(bytes, blocks);
  const std::int64_t usual = TileTarget{}.tile_bytes_within(chip.usable_ub_bytes());
  const std::int64_t small = std::min(std::max(share / 4, 4 * kib), usual / 2);
  consider(planner, chip, {blocks, usual}, strategy);
  if (strategy == Strategy::threads) return;
  if (share > small) consider(planner, chip, {blocks, small}, strategy);
  // Interleaved tiles take so much room that fewer buffers may let even a small one grow.
  if (share > usual || interleaves(strategy))
    consider(planner, chip, {blocks, 2 * usual}, strategy);
  if (share > 2 * usual && !reorders_in_buffer(strategy)) {
    consider(planner, chip, {blocks, chip.usable_ub_bytes()}, strategy);
  }
}

// Each strategy is first tiled for up to a third of the cores, which tells how many its work calls
// for. Those that then come near the least time are tried around that number.
void follow_rules(CopyPlanner& planner, const Chip& chip, std::int64_t bytes) {
  constexpr double near_ratio = 1.5;
  const TileTarget first{std::min(ceil_div(chip.vector_cores, 3), bytes / (8 * kib) + 2)};
  std::vector<std::pair<Strategy, CopyEstimate>> trials;
  double least_cycles = std::numeric_limits<double>::infinity();
  for (const Strategy strategy : all_strategies) {
    const auto estimate = consider(planner, chip, first, strategy);
    if (!estimate) continue;
    trials.emplace_back(strategy, *estimate);
    least_cycles = std::min(least_cycles, estimate->balanced_cycles);
  }
  for (const auto& [strategy, estimate] : trials) {
    if (estimate.balanced_cycles > near_ratio * least_cycles) continue;
    const std::int64_t usual = estimate.balanced_blocks;
    const std::int64_t fewer = usual * 7 / 10;
    const std::int64_t more = std::min(ceil_div(usual * 7, 5), chip.vector_cores);
    consider_tile_sizes(planner, chip, strategy, usual, bytes);
    if (fewer > 0) consider_tile_sizes(planner, chip, strategy, fewer, bytes);
    if (more > usual) consider_tile_sizes(planner, chip, strategy, more, bytes);
  }
}

CopyPlan plan_by_rules(const CopyJob& job, const TilingRequest& request) {
  CopyPlanner planner(job, request);
  follow_rules(planner, request.chip, byte_size(job.dst.shape, request.dtype));
  return planner.best();
}

// The estimate errs by a fifth at times, so following it freely would let more of a resource slow a
// copy. The tiling for the preset's share of each therefore stays, unless another clearly beats it.
CopyPlan plan_steadily(const CopyJob& job, const TilingRequest& request) {
  constexpr double convincing_gain = 1.25;
  const Chip& chip = request.chip;
  const CopyPlan own = plan_by_rules(job, request);
  const std::optional<Chip> preset_like = with_usual_resources(chip);
  if (!preset_like || own.tiles == 0) return own;
  const CopyPlan usual =
      plan_by_rules(job, {request.op, request.dtype, *preset_like, request.cores, request.mode});
  return estimate_copy(chip, own).cycles * convincing_gain < estimate_copy(chip, usual).cycles
             ? own
             : usual;
}

CopyPlan plan_fused_copy(const TilingRequest& request) {
  const auto& copy = std::get<op::FusedCopy>(request.op);
  const Chip& chip = request.chip;
  const CopyJob job{copy.src, copy.dst};
  const CopyPlan ruled = plan_steadily(job, request);
  if (copy.tuning == op::FusedTuning{}) return ruled;

  const auto& [blocks, tile_bytes, variant] = copy.tuning;
  if (variant > std::ssize(all_strategies)) {
    fail("tuning variant is {}, but tiling keys end at {}", variant, all_strategies.size());
  }
  const TileTarget target{blocks > 0 ? blocks : ruled.blocks, tile_bytes};
  CopyPlanner tuned(job, request);
  consider(tuned, chip, target, variant > 0 ? static_cast<Strategy>(variant) : ruled.strategy);
  return tuned.has_plan() ? tuned.best() : ruled;
}

Tiling tile_fused_copy(const TilingRequest& request) {
  const CopyPlan plan = plan_fused_copy(request);
  return tiling_of({&plan, 1}, request);
}

Kernel fused_copy_kernel() {
  Kernel kernel{.name = "FusedCopy", .tile = tile_fused_copy, .max_tiling_bytes = sizeof(CopyPlan)};
  for (const Strategy strategy : all_strategies) {
    kernel.variants.push_back({.key = static_cast<std::uint64_t>(strategy),
                               .vector = strided_copy_program,
                               .code_bytes = code_bytes_of(strategy)});
  }
  return kernel;
}

}  // namespace

std::vector<Operator> fused_copy_operators() {
  return {{.name = "FusedCopy",
           .blank = op::FusedCopy{},
           .parameters = {member_parameter("src", &op::FusedCopy::src),
                          member_parameter("dst", &op::FusedCopy::dst),
                          tuning_parameter("blocks", &op::FusedTuning::blocks),
                          tuning_parameter("tile_bytes", &op::FusedTuning::tile_bytes),
                          tuning_parameter("variant", &op::FusedTuning::variant)},
           .shapes = fused_copy_shapes,
           .kernels = {fused_copy_kernel()},
           .only_in_plans = true}};
}

}  // namespace kernels

std::vector<op::FusedTuning> fused_tunings(const op::FusedCopy& copy, DType dtype,
                                           const Chip& chip) {
  // The estimate is rough, but not this rough, and hopeless tilings are slow to simulate.
  constexpr double hopeless_ratio = 2;
  const auto plan_with = [&](const op::FusedTuning& tuning) {
    const Op tuned = op::FusedCopy{copy.src, copy.dst, tuning};
    return kernels::plan_fused_copy({tuned, dtype, chip, chip.vector_cores});
  };
  const kernels::CopyPlan ruled = plan_with({});
  if (ruled.tiles == 0) return {};
  const double limit = hopeless_ratio * estimate_copy(chip, ruled).cycles;
  std::vector<op::FusedTuning> tunings;
  std::set<std::vector<std::byte>> seen;
  const auto is_new = [&](const kernels::CopyPlan& plan) {
    std::vector<std::byte> data;
    kernels::append_bytes(data, plan, plan.used_bytes());
    return seen.insert(std::move(data)).second;
  };
  const auto offer = [&](const op::FusedTuning& tuning) {
    const kernels::CopyPlan plan = plan_with(tuning);
    if (is_new(plan) && estimate_copy(chip, plan).cycles <= limit) tunings.push_back(tuning);
  };

  is_new(ruled);
  for (const kernels::Strategy strategy : kernels::all_strategies) {
    offer({.variant = static_cast<std::int64_t>(strategy)});
  }
  for (const std::int64_t percent : {50, 75, 150, 200}) {
    offer({.blocks = ceil_div(ruled.blocks * percent, 100)});
  }
  for (const std::int64_t parts : {1, 3, 6, 12, 24}) {
    offer({.tile_bytes = ceil_div(chip.ub_kib, parts) * kib});
  }
  return tunings;
}

}  // namespace npusim
