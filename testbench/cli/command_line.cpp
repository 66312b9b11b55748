// The one file that includes CLI11, which is slow to compile.
#include "testbench/cli/command_line.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <sstream>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/output_file.hpp"
#include "base/progress_bar.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "testbench/cli/commands.hpp"
#include "testbench/cli/standard_output.hpp"
#include "testbench/report/markup.hpp"
#include "testbench/run/worker.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {
namespace {

constexpr std::size_t help_width = 100;
constexpr std::size_t help_indent = 30;

std::string wrapped(const std::string& text, std::size_t width) {
  return fmt::format("{}", fmt::join(wrap_words(text, width), "\n"));
}

void declare(CLI::App& app, const Option& option, const Command& command) {
  const std::string help = wrapped(option.help, help_width - help_indent);
  if (option.value.empty() && option.name.starts_with('-')) {
    app.add_flag(option.name, help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.name, CLI::callback_t(), help);
  declared->required((option.required_by & command.id) != 0)->take_all();
  if (option.takes_several) declared->expected(1, -1)->allow_extra_args();
  if (!option.value.empty()) {
    declared->option_text(option.implied.empty() ? option.value : "[=" + option.value + "]");
  }
}

// Sees to it that no option takes a word that was not meant as its value, and refuses unknown
// options with a suggestion.
void prepare(const Command& command, Words& words) {
  const std::vector<Option> options = options_of(command.id);
  Words known{"--help"};
  for (const Option& option : options) known.push_back(option.name);
  const auto is_option = [&](const std::string& word) {
    return word.starts_with("--") && std::ranges::count(known, word.substr(0, word.find('='))) > 0;
  };
  for (std::size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
    if (!words[i].starts_with("--")) continue;
    const std::string name = words[i].substr(0, words[i].find('='));
    const auto option = std::ranges::find(options, name, &Option::name);
    if (option == options.end()) {
      if (name == "--help") continue;
      fail("{} has no option {}{}", command.name, name, suggestion(name, known));
    }
    if (words[i] == name + "=") fail("{} has nothing after its '='", name);
    if (words[i] != name || option->value.empty()) continue;
    if (!option->implied.empty()) {
      words[i] += "=" + option->implied;
      continue;
    }
    ++i;
    if (i == words.size() || words[i].empty() || is_option(words[i])) {
      fail("{} needs a value: {}", name, option->value);
    }
  }
}

// Removes what follows the program of `exec`, which is the program's own.
Words take_program_arguments(Words& words) {
  const std::vector<Option> options = options_of(command::exec);
  std::size_t at = 1;
  while (at < words.size() && words[at].starts_with('-')) {
    const auto option = std::ranges::find(options, words[at], &Option::name);
    const bool has_value =
        option != options.end() && !option->value.empty() && option->implied.empty();
    if (words[at++] == "--") break;
    at += has_value ? 1 : 0;
  }
  const auto rest = words.begin() + static_cast<std::ptrdiff_t>(std::min(at + 1, words.size()));
  Words arguments(rest, words.end());
  words.erase(rest, words.end());
  return arguments;
}

const Command* find_command(const std::vector<Command>& commands, const Words& words) {
  if (words.empty() || words[0].starts_with('-')) return nullptr;
  Words names;
  for (const Command& command : commands) {
    if (command.name == words[0]) return &command;
    names.push_back(command.name);
  }
  fail("unknown command '{}'{}", words[0],
       closest_name(words[0], names) ? suggestion(words[0], names) : "; see npusim --help");
}

std::string main_footer() {
  return wrapped(fmt::format("Built-in workloads: {}", fmt::join(builtin_workload_names(), " ")),
                 help_width) +
         "\n\nFor a start:\n  npusim run 'float16[8,384,12,64].permute(0,2,1,3)'\n"
         "  npusim help run";
}

int dispatch(Words words, const Words& worker_command) {
  const std::vector<Command> commands = all_commands();
  if (!words.empty() && words[0] == "help") {
    const bool of_command = words.size() > 1 && words[1] != "help";
    words = of_command ? Words{words[1], "--help"} : Words{"--help"};
  }
  const Command* chosen = find_command(commands, words);
  const bool runs_program = chosen != nullptr && chosen->id == command::exec;
  const Words program_arguments = runs_program ? take_program_arguments(words) : Words();
  if (chosen != nullptr) prepare(*chosen, words);

  CLI::App app("Simulates an Ascend-style NPU and its host runtime.", "npusim");
  app.set_version_flag("--version", fmt::format("npusim {}", version()));
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.footer(command.footer);
    if (&command != chosen) continue;
    for (const Option& option : options_of(command.id)) declare(subcommand, option, command);
  }
  if (chosen == nullptr) app.footer(main_footer());

  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print_output(text.str());
    return ExitStatus::success;
  }
  if (chosen == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return ExitStatus::bad_input;
  }

  Request request{.host = {.worker_command = worker_command},
                  .aloud = true,
                  .program_arguments = program_arguments};
  read_options(request, chosen->id, [&](const Option& option) {
    return app.get_subcommand(chosen->name)->get_option(option.name)->results();
  });
  refuse_shared_paths(request);
  if (writes_files(request)) outlive_standard_output();
  const int status = chosen->run(request);
  if (!request.html.empty()) log_info("wrote the report " + request.html);
  finish_standard_output();
  return status;
}

}  // namespace

int run_command_line(const Words& arguments, const Words& worker_command) {
  reserve_standard_descriptors();
  // Past a limit on the size of files, or into a closed pipe, a write should fail, not kill.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (arguments.size() == 1 && arguments[0] == worker_argument) return serve_as_worker();
    const Watch watch(terminal_progress_bar());
    return dispatch(arguments, worker_command);
  } catch (const CLI::ParseError& error) {
    log_error(fmt::format("{}; see --help", error.what()));
  } catch (const std::bad_alloc&) {
    log_error("the host ran out of memory");
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return ExitStatus::bad_input;
}

int run_command_line(int argc, const char* const* argv) {
  return run_command_line(Words(argv + std::min(argc, 1), argv + argc), {"/proc/self/exe"});
}

}  // namespace npusim
