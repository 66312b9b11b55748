// A strided copy by threads, which needs neither tiles nor the buffer.
#pragma once

#include <cstdint>

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

// Completes a plan that has its merged axes, rules and most blocks. Its `tiles` are then the
// stretches of 128 bytes in the destination's order. Returns false if threads cannot do the copy.
bool share_among_threads(CopyPlan& plan, std::int64_t threads);

void run_threads(isa::Core& core, const CopyPlan& plan, DeviceAddress src, DeviceAddress dst,
                 std::int64_t block);

// What one warp takes, on average.
struct WarpDemand {
  double warps = 0;        // of the whole copy
  double cycles = 0;       // of its core
  double requests = 0;     // to L2
  double part_writes = 0;  // those that cover only part of a block
};

WarpDemand warp_demand(const Chip& chip, const CopyPlan& plan);

}  // namespace npusim::kernels
