// A comparison as text for a terminal, and as one HTML page.
#pragma once

#include <string>

#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

std::string comparison_text(const Comparison& comparison);

// Simulates the costliest views again, timing only, for their timelines.
std::string html_report(const Comparison& comparison);

// The same page for a run, whose views have one outcome each.
std::string run_html(const std::string& workload, std::vector<ComparedView> views,
                     const RunOptions& options, bool count_matmul_operands);

}  // namespace npusim
