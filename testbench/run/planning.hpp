// The steps that planning a case and simulating it have in common.
#pragma once

#include <functional>

#include "testbench/run/result.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

// Marks the result as failed, with a message that says where the case came from.
void set_failure(Result& result, const Case& item, Status status, std::string_view cause);

// Finds the case's chip and calls `work`, unless the case is bad. What it throws ends in the
// result.
Result with_chip(const Case& item, const RunOptions& options,
                 const std::function<void(const Chip&, Result&)>& work);

struct PlannedCase {
  Sequence sequence;                     // lowered
  std::vector<Plan> plans;               // one for each entry; an operator's is its one step
  std::vector<std::size_t> first_steps;  // where each starts in the result's plan
};

// Plans each distinct copy once, unless `forced` is the plan of a lone case. The result gets all
// steps in order, and a note if they rest on a storage size that the case did not give.
PlannedCase plan_entries(const Case& item, Sequence sequence, const Chip& chip, Result& result,
                         const Plan* forced = nullptr);

// "Slice + Transpose", or "none"; "412 steps" where that would be long.
std::string plan_summary(const Plan& plan);

}  // namespace npusim
