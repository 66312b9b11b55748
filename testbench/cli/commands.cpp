#include "testbench/cli/commands.hpp"

namespace npusim {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(plan_command());
  commands.push_back(explain_command());
  commands.push_back(diff_command());
  commands.push_back(compare_command());
  commands.push_back(sweep_command());
  commands.push_back(report_command());
  commands.push_back(validate_command());
  commands.push_back(chips_command());
  return commands;
}

}  // namespace npusim
