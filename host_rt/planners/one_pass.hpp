// The planners that hand a whole view to one kernel: `as-strided` and `fused`.
#pragma once

#include "host_rt/planners/planner.hpp"

namespace npusim {

Plan plan_as_strided(const CopyRequest& request, const Chip& chip);

// FusedCopy, for every request that needs a copy.
Plan plan_fused_copy(const CopyRequest& request, const Chip& chip);

// The same, but for the copies that one stock kernel does for less.
Plan plan_fused(const CopyRequest& request, const Chip& chip);

}  // namespace npusim
