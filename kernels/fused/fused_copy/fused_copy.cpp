#include "kernels/fused/fused_copy/fused_copy.hpp"

#include <limits>
#include <set>
#include <utility>

#include "base/error.hpp"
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

// Three buffers wherever they fit: each holds one tile, or two where the tile is reordered.
std::optional<CopyEstimate> consider(CopyPlanner& planner, const Chip& chip, TileTarget target,
                                     Strategy strategy) {
  const std::int64_t ub_bytes = chip.usable_ub_bytes();
  const std::int64_t tiles_held = reorders_in_buffer(strategy) ? 3 : 1;
  target.buffers = 3 * tiles_held * target.tile_bytes_within(ub_bytes) <= ub_bytes ? 3 : 2;
  return planner.consider(target, strategy);
}

// Starts from the blocks that a plain copy would want, to pick a strategy. Then it tries that
// strategy with the blocks that its own work calls for, and with smaller tiles.
void follow_rules(CopyPlanner& planner, const Chip& chip, std::int64_t bytes, TileTarget target) {
  target.blocks =
      balanced_blocks(chip, static_cast<double>(ceil_div(bytes, chip.dma_store_bytes_per_cycle)));
  Strategy strategy = Strategy::rows;
  CopyEstimate best{.balanced_cycles = std::numeric_limits<double>::infinity()};
  for (const Strategy candidate : all_strategies) {
    const auto estimate = consider(planner, chip, target, candidate);
    if (!estimate || estimate->balanced_cycles * worthwhile_gain >= best.balanced_cycles) continue;
    strategy = candidate;
    best = *estimate;
  }

  const std::int64_t blocks = best.balanced_blocks;
  if (std::exchange(target.blocks, blocks) != blocks) consider(planner, chip, target, strategy);

  const std::int64_t share = ceil_div(bytes, blocks);
  target.tile_bytes =
      std::min(std::max(share / 4, 4 * kib), target.tile_bytes_within(chip.usable_ub_bytes()) / 2);
  if (share > target.tile_bytes) consider(planner, chip, target, strategy);
}

CopyPlan plan_fused_copy(const TilingRequest& request) {
  const auto& copy = std::get<op::FusedCopy>(request.op);
  const Chip& chip = request.chip;
  const CopyJob job{copy.src, copy.dst};
  TileTarget target;
  CopyPlanner ruled(job, request);
  follow_rules(ruled, chip, byte_size(copy.dst.shape, request.dtype), target);
  if (copy.tuning == op::FusedTuning{}) return ruled.best();

  const auto& [blocks, tile_bytes, variant] = copy.tuning;
  if (variant > std::ssize(all_strategies)) {
    fail("tuning variant is {}, but tiling keys end at {}", variant, all_strategies.size());
  }
  target.blocks = blocks > 0 ? blocks : ruled.best().blocks;
  target.tile_bytes = tile_bytes;
  CopyPlanner tuned(job, request);
  consider(tuned, chip, target,
           variant > 0 ? static_cast<Strategy>(variant) : ruled.best().strategy);
  return tuned.has_plan() ? tuned.best() : ruled.best();
}

Tiling tile_fused_copy(const TilingRequest& request) {
  const CopyPlan plan = plan_fused_copy(request);
  return tiling_of({&plan, 1}, request);
}

void fused_copy_program(isa::Core& core) {
  const auto [src, dst, tiling] = core.read<std::array<DeviceAddress, 3>>(core.block().arguments);
  const CopyPlan plan = read_copy_plan(core, tiling);
  core.scalar_work(plan.rules.scalar.setup_cycles);
  run_copy(core, plan, src, dst, core.block().index);
}

Kernel fused_copy_kernel() {
  Kernel kernel{.name = "FusedCopy",
                .tile = tile_fused_copy,
                .max_tiling_bytes = sizeof(CopyPlan),
                .code_bytes = strided_code_bytes};
  for (const Strategy strategy : all_strategies) {
    kernel.variants.push_back({static_cast<std::uint64_t>(strategy), fused_copy_program});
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
  for (const std::int64_t parts : {4, 12, 24}) {
    offer({.tile_bytes = ceil_div(chip.ub_kib, parts) * kib});
  }
  return tunings;
}

}  // namespace npusim
