// The planners that ship: the vendor's contiguous optimizer, with a switch for each of its
// debatable rules, our own choice among its kernels, and those that hand a whole view to one
// kernel.
#pragma once

#include <string>
#include <vector>
#include "host_rt/planners/planner.hpp"

namespace npusim {

// The defaults are the vendor's.
struct CannRules {
  bool white_list = true;   // three known layouts go to AsStrided
  bool rule_64 = true;      // so does a permuted slice whose rows hold a multiple of 64 elements
  bool bool_detour = true;  // bool is broadcast as int32
  bool merge_axes = false;  // adjacent axes are merged before any rule looks at them
};

// The steps that leave a dense copy of a valid source.
Plan plan_cann_contiguous(const TensorLayout& src, const CannRules& rules);

Plan plan_cann(const CopyRequest& request, const Chip& chip, const CannRules& rules);

Planner cann_planner(std::string name, std::string description, const CannRules& rules);

// The vendor's view_copy, for make_plan: it neither casts nor broadcasts, and reads the source as
// it lies. It throws for different types or shapes.
Planner view_copy_planner();

Plan plan_as_strided(const CopyRequest& request, const Chip& chip);

// The vendor's kernels, chosen by an estimate.
Plan plan_tuned(const CopyRequest& request, const Chip& chip);

// Every kind of plan that it weighs for the request, for a search to simulate.
std::vector<Plan> tuned_alternatives(const CopyRequest& request, const Chip& chip);

// FusedCopy, for every request that needs a copy.
Plan plan_fused_copy(const CopyRequest& request, const Chip& chip);

// The same, but for the copies that one stock kernel does for less.
Plan plan_fused(const CopyRequest& request, const Chip& chip);

}  // namespace npusim
