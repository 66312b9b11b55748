// The npusim program as a function, for main() and for programs that bring their own kernels.
#pragma once

#include <string>
#include <vector>

namespace npusim {

// Runs the command that the arguments name, and returns the exit status. --jobs starts this same
// program again, so register kernels and planners before the call, whatever the arguments are.
int run_command_line(int argc, const char* const* argv);

// The same for a caller that is not a program of its own, such as Python. `arguments` lacks the
// program's name. `worker_command` starts a process that hands its further arguments to this call.
int run_command_line(const std::vector<std::string>& arguments,
                     const std::vector<std::string>& worker_command);

}  // namespace npusim
