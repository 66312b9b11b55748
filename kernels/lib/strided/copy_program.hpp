// The device program of a strided copy.
#pragma once

#include <cstdint>

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

// Reads a plan from tiling data, where it takes `used_bytes()`.
CopyPlan read_copy_plan(isa::Core& core, DeviceAddress address);

// Copies the share of one block, counted from 0; blocks from `plan.blocks` on have none. It takes
// the whole buffer and flag ids 0 to 3, leaves no flag set, and does not pay the set-up. Its
// stores may still be running when it returns.
void run_copy(isa::Core& core, const CopyPlan& plan, DeviceAddress src, DeviceAddress dst,
              std::int64_t block);

// A whole kernel with one input and one output, whose tiling data is a plan.
void strided_copy_program(isa::Core& core);

}  // namespace npusim::kernels
