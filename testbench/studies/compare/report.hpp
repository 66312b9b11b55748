// A comparison as one HTML page. With a single planner it is the report of a run.
#pragma once

#include <string>

#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

// Simulates the costliest views again, timing only, for their timelines.
std::string html_report(const Comparison& comparison);

}  // namespace npusim
