// Tile sizes, and scalar work that grows with a tile, for kernels that stand in for the vendor's.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/lib/strided/copy_plan.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::kernels {

inline std::int64_t share_of_buffer(const Chip& chip, double share) {
  return std::max(std::llround(static_cast<double>(chip.ub_kib) * share), 1LL) * kib;
}

inline std::int64_t job_bytes_of(const CopyPlan& plan) {
  std::int64_t bytes = 1;
  for (const CopyAxis& axis : plan.axes()) bytes *= axis.split.size;
  return bytes;
}

// Whether the stretches that are dense on both sides are too short to move as rows.
inline bool reorders_elements(const CopyPlan& plan) {
  return plan.rank > 1 && plan.inner_bytes() < isa::block_bytes;
}

inline void add_cycles(std::int32_t& cost, Cycles cycles) {
  cost = static_cast<std::int32_t>(
      std::min<Cycles>(cost + cycles, std::numeric_limits<std::int32_t>::max()));
}

// Makes each step of the pipeline cost `cycles` more for every `unit_bytes` of an average step.
inline void charge_steps(CopyPlan& plan, Cycles cycles, std::int64_t unit_bytes) {
  if (plan.tiles == 0) return;
  const std::int64_t tiles = ceil_div(plan.tiles, plan.blocks);
  const std::int64_t steps = ceil_div(tiles, plan.tiles_per_step());
  const std::int64_t step_bytes = job_bytes_of(plan) / plan.blocks / steps;
  add_cycles(plan.rules.scalar.tile_cycles, cycles * step_bytes / unit_bytes);
}

}  // namespace npusim::kernels
