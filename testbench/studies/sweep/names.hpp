// How a sweep's points and changes are called.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "testbench/studies/sweep/grid.hpp"

namespace npusim {

// "ub.kib=96 planner=cann", "the base chip", or in a walk "step 2 (ub)".
std::string point_name(const SweepGrid& grid, std::size_t point);

// What the point has that the base lacks; of a walk, its last step.
std::vector<AxisMove> changes_at(const SweepGrid& grid, std::size_t base, std::size_t point);
// As point_name, but without the values that the base has too.
std::string change_name(const SweepGrid& grid, std::size_t base, std::size_t point);

// Empty where the cases differ.
std::string base_value(const SweepGrid& grid, std::size_t base, std::size_t axis);

// Of a walk's step: "ub.kib 192 to 256, ub.bank_groups 16 to 8".
std::string step_values(const SweepAxis& step);

}  // namespace npusim
