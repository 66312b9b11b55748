// The planners that hand a whole view to one kernel: `as-strided` and `fused`.
#pragma once

#include "host_rt/planners/planner.hpp"

namespace npusim {

Plan plan_as_strided(const CopyRequest& request, const Chip& chip);
Plan plan_fused(const CopyRequest& request, const Chip& chip);

}  // namespace npusim
