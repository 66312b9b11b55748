// Arithmetic by which tiling ranks its choices. No reported time comes from it.
#pragma once

#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

struct CopyEstimate {
  // From the first block's dispatch to the last store, without the set-up.
  double cycles = 0;
  // The same, with the number of blocks that suits this much work.
  std::int64_t balanced_blocks = 1;
  double balanced_cycles = 0;
};

CopyEstimate estimate_copy(const Chip& chip, const CopyPlan& plan);

}  // namespace npusim::kernels
