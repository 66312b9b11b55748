// The baseline that a simulator must beat: a launch cost plus bytes over bandwidth.
#pragma once

#include <vector>

#include "testbench/studies/validate/validation.hpp"

namespace npusim {

// Fits a launch cost for each kernel, and the shares of HBM's and L2's bandwidth that a cold and a
// warm run reach, to the rows of one family by the simulator's own loss. Fills in `formula` and
// `formula_held_out`, unless there are too few rows for that to mean anything.
void fit_formula(const std::vector<ValidatedRow*>& rows);

}  // namespace npusim
