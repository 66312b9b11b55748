// The program's commands. studies/request.hpp says which options each takes.
#pragma once

#include <string>
#include <vector>

#include "testbench/studies/request.hpp"

namespace npusim {

struct Command {
  CommandSet id;
  std::string name;
  // Returns the exit status. What it throws is shown as bad input.
  int (*run)(const Request&);
  std::string summary;  // one line
  std::string footer;   // ends its --help
};

// In the order of --help.
std::vector<Command> all_commands();

}  // namespace npusim
