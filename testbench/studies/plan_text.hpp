// A case's plan, and the rule that chose it, for a terminal.
#pragma once

#include <string>

#include "testbench/run/result.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

std::string plan_text(const Case& item, const Result& result);

}  // namespace npusim
