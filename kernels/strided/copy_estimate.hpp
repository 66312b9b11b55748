// Arithmetic by which tiling ranks strategies. No reported time comes from it.
#pragma once

#include "kernels/strided/copy_plan.hpp"

namespace npusim::kernels {

// Roughly the cycles from the first block's dispatch to the last store, without the set-up.
double estimate_cycles(const Chip& chip, const CopyPlan& plan);

}  // namespace npusim::kernels
