// What plan search needs to know of FusedCopy.
#pragma once

#include <vector>

#include "kernels/op.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim {

// The tunings worth simulating. Each gives another tiling, and none gives that of the kernel's own
// rules. A tuning's `variant` is the tiling key of a strategy.
std::vector<op::FusedTuning> fused_tunings(const op::FusedCopy& copy, DType dtype,
                                           const Chip& chip);

}  // namespace npusim
