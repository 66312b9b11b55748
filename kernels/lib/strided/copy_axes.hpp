// Reduces a copy between two views to the fewest axes.
#pragma once

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

struct CopyJob {
  // Of one shape, or of one element each.
  View src;
  View dst;
};

// A plan with only offsets and axes, by rising destination stride. The job must have elements.
CopyPlan merged_axes(const CopyJob& job, std::int64_t element_bytes);

}  // namespace npusim::kernels
