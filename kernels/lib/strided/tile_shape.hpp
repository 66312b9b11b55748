// Chooses the extents of a tile: long bursts on both sides, and an even load on the blocks.
#pragma once

#include <cstdint>

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

// Completes a plan that has its merged axes, rules, strategy, buffers and most blocks. A step aims
// for `step_bytes` of output. Returns false if the strategy cannot do the copy on this chip.
bool shape_tiles(CopyPlan& plan, std::int64_t step_bytes, std::int64_t line_bytes);

}  // namespace npusim::kernels
