// Outlines and estimates of steps that other rules chose, so that `tuned` can weigh those too.
#pragma once

#include "host_rt/planners/planner.hpp"
#include "host_rt/planners/tuned/outline.hpp"

namespace npusim::tuned {

struct StepEstimate {
  Outline outline;
  double ns = 0;
};

// For any step of a plan of the vendor's kernels. A Cast counts as a plain move.
StepEstimate estimate_step(const Step& step, bool src_in_l2, const Chip& chip);

}  // namespace npusim::tuned
