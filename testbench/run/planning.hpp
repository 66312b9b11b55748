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

// Sets the result's plan, and notes if it rests on a storage size that the case did not give.
void choose_plan(const Case& item, const Chip& chip, Result& result);

// "Slice + Transpose", or "none".
std::string plan_summary(const Plan& plan);

}  // namespace npusim
