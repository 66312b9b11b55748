// Keeps a command's outputs from replacing its inputs or each other.
#pragma once

#include "testbench/cli/command.hpp"

namespace npusim {

bool is_standard_output(std::string_view path);

// Inputs are the positional options; outputs are those whose value is called FILE or OUT.
void refuse_shared_paths(const Command& command, const Arguments& arguments);

}  // namespace npusim
