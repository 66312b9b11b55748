// A sweep's findings as sentences and as a page.
#pragma once

#include <string>

#include "testbench/sweep/effects.hpp"

namespace npusim {

// "ub.kib: 96 takes 1.25x the time of 384."
std::string describe_effect(const Sweep& sweep, const Effect& effect);

// The ranking, a chart of time against each axis, and a table of the points.
std::string sweep_report(const Sweep& sweep, const SweepFindings& findings);

}  // namespace npusim
