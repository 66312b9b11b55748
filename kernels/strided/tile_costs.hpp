// Tile sizes, and scalar work that grows with a tile, for kernels that stand in for the vendor's.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/strided/copy_plan.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::kernels {

inline std::int64_t share_of_buffer(const Chip& chip, double share) {
  return std::max(std::llround(static_cast<double>(chip.ub_kib) * share), 1LL) * kib;
}

// What one step of the pipeline carries.
inline std::int64_t step_bytes_of(const CopyPlan& plan) {
  std::int64_t bytes = std::min(plan.tiles_per_step(), ceil_div(plan.tiles, plan.blocks));
  for (const CopyAxis& axis : plan.axes()) bytes *= std::min<std::int64_t>(axis.cut.tile, axis.cut.size);
  return bytes;
}

// Whether the stretches that are dense on both sides are too short to move as rows.
inline bool reorders_elements(const CopyPlan& plan) {
  return plan.rank > 1 && plan.word_bytes() < isa::block_bytes;
}

// Adds `cycles` for every `unit_bytes` of a step.
inline void charge(std::int32_t& cost, const CopyPlan& plan, Cycles cycles,
                   std::int64_t unit_bytes) {
  cost = static_cast<std::int32_t>(std::min<Cycles>(
      cost + cycles * step_bytes_of(plan) / unit_bytes, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace npusim::kernels
