// Draws when a core's pipes were busy during a plan.
#pragma once

#include "testbench/report/charts.hpp"
#include "testbench/run/runner.hpp"

namespace npusim {

// Runs the plan, timing only, and adds a row of its kernels and one for each pipe of each kernel's
// slowest core. Times count from the start of the first kernel.
void add_pipe_rows(TimelineChart& chart, Runner& runner, const Case& item, const Plan& plan,
                   RunOptions options);

}  // namespace npusim
