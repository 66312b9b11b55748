// The plans that a search tries for a request.
#pragma once

#include <string>
#include <vector>

#include "host_rt/planners/planner.hpp"

namespace npusim {

struct Candidate {
  Plan plan;
  std::string origin;  // how it was made, in a few words
  // Set for the plans of `cann` and `fused`, which the outcome must never be slower than.
  bool never_pruned = false;
};

// Both take a valid request and give distinct plans.
std::vector<Candidate> stock_candidates(const CopyRequest& request, const Chip& chip);
std::vector<Candidate> all_candidates(const CopyRequest& request, const Chip& chip);

}  // namespace npusim
