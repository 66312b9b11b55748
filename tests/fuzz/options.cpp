#include <map>
#include <sstream>

#include "testbench/studies/request.hpp"
#include "tests/fuzz/fuzz_target.hpp"

// The lines are options and their values in turn, and the input's length picks the command.
void npusim::fuzz(std::string_view input) {
  std::map<std::string, Words> given;
  std::istringstream lines{std::string(input)};
  for (std::string name, value; std::getline(lines, name) && std::getline(lines, value);) {
    given[name].push_back(value);
  }
  const std::vector<CommandSet> commands{command::run, command::sweep, command::compare,
                                         command::diff, command::explain};
  Request request;
  read_options(request, commands[input.size() % commands.size()],
               [&](const Option& option) { return given[option.name]; });
  request.summary_options();
  request.vary = checked_axes(request.vary, request.one_at_a_time);
}
