// Every command. Each has a file of its own, and a line here and in command_line.cpp.
#pragma once

#include "testbench/cli/command.hpp"
#include "testbench/cli/standard_output.hpp"

namespace npusim {

Command run_command();
Command plan_command();
Command explain_command();
Command diff_command();
Command compare_command();
Command sweep_command();
Command report_command();
Command chips_command();
Command validate_command();

}  // namespace npusim
