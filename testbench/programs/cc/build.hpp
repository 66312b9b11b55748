// The work of npusim-cc: from sources and operator projects to objects or a program.
#pragma once

#include <string>
#include <vector>

namespace npusim::cc {

// Returns the exit status.
int run_compiler(const std::vector<std::string>& words);

}  // namespace npusim::cc
