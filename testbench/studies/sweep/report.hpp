// A sweep's findings as text and as a page.
#pragma once

#include <string>

#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {

// The conditions, a table of the points, each axis's effect, and what the totals leave out.
std::string sweep_text(const SavedSweep& sweep, bool count_matmul_operands);

// The same, with the ranking drawn and a chart of time against each axis.
std::string sweep_html(const SavedSweep& sweep, bool count_matmul_operands,
                       const std::string& name);

}  // namespace npusim
