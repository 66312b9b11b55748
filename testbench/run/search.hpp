// `best-stock` and `best`: planners that simulate candidate plans and keep the fastest.
#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "host_rt/planners/planner.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

// Makes find_planner and all_planners know both; they then search with a cold L2.
void register_search_planners();

bool is_search_planner(std::string_view name);

// The planner that the conditions name. One that searches does so under these conditions, so that
// its choice is the fastest for the run that follows. Throws for an unknown name.
Planner planner_for(const Conditions& conditions);

struct Candidate {
  Plan plan;
  std::string origin;  // how it was made, in a few words
  // Set for the plans of `cann`, `tuned` and `fused`, which the outcome must never be slower than.
  bool never_pruned = false;
};

// Both take a valid request and give distinct plans.
std::vector<Candidate> stock_candidates(const CopyRequest& request, const Chip& chip);
std::vector<Candidate> all_candidates(const CopyRequest& request, const Chip& chip);

}  // namespace npusim
