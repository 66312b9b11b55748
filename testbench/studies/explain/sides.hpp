// Which cases `explain` sets side by side.
#pragma once

#include <string>
#include <vector>

#include "testbench/workload/workload.hpp"

namespace npusim {

// As many cases for B as for A, or none when each case stands alone.
struct Sides {
  std::vector<Case> a, b;
};

// Pairs the cases that the globs choose, in order; a lone case is paired with each of the others.
// A glob need only match in one of the two. Throws if they cannot be paired.
Sides pair_cases(const Workload& a, const Workload& b, const std::vector<std::string>& globs);

}  // namespace npusim
