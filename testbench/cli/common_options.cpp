#include "testbench/cli/common_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/cli/output_paths.hpp"
#include "testbench/run/search.hpp"

namespace npusim {
namespace {

constexpr std::int64_t max_jobs = 4096;

std::string planner_names() {
  register_search_planners();
  std::vector<std::string> names;
  for (const Planner& planner : all_planners()) names.push_back(planner.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string option_name(const Condition& condition) {
  std::string name = fmt::format("--{}", condition.key);
  std::ranges::replace(name, '_', '-');
  return name;
}

template <class T>
Option condition_option(const Condition& condition, const T& fallback) {
  Option option{
      .name = option_name(condition),
      .value = std::string(condition.value),
      .help = fmt::format(fmt::runtime(condition.help), fmt::arg("planners", planner_names()),
                          fmt::arg("default", condition_text(fallback))),
      .implied = std::string(condition.implied)};
  if constexpr (NamedEnum<T>) option.value = fmt::format("{}", fmt::join(names_of<T>(), "|"));
  return option;
}

// Not every command can obey these, so each names those that it takes.
bool is_named_apart(std::string_view name) {
  return name == "--planner" || name == "--transfers" || name == "--rtl";
}

std::vector<Option> every_common_option() {
  std::vector<Option> options{
      {.name = "WORKLOAD",
       .help = "A file of cases or a torch.profiler trace, - for standard input, a built-in "
               "workload, or a view such as 'float16[8,384,12,64].permute(0,2,1,3)'",
       .required = true},
      {.name = "--case",
       .value = "GLOB",
       .help = "Only the cases with such a name; repeatable",
       .repeatable = true},
      {"--matmul-operands", "", "Count the views that a matmul reads in the totals"},
      {"--chip", "NAME|FILE",
       fmt::format("One of {}, or a TOML file (default: {})", fmt::join(chip_preset_names(), ", "),
                   default_chip_name)},
      {.name = "--set",
       .value = "KEY=VALUE",
       .help = "Override a chip parameter; repeatable. `npusim chips 910b2` lists them",
       .repeatable = true},
      {"--timing-only", "", "Move and check no tensor bytes; the cycles are the same"},
      {"--check", "", "Also look for races, missing flags and reads of unwritten memory"},
      {"--dump", "DIR", "Write each case's source and result there, as .npy files"},
      {"--jobs", "N", "Worker processes (default: one for each processor)"},
      {"--json", "", "Print one line of JSON for each result"},
  };
  const auto add = [&](const Condition& condition, const auto& fallback) {
    options.push_back(condition_option(condition, fallback));
  };
  for_each_condition(add, Conditions());
  return options;
}

}  // namespace

std::vector<std::int64_t> parse_cores(std::string_view text, std::string_view option,
                                      std::int64_t cores) {
  std::vector<std::int64_t> chosen;
  if (to_lower(text) == "all") {
    // A case or a sweep may bring a larger chip.
    chosen.resize(static_cast<std::size_t>(find_parameter("vector.cores").most));
    std::iota(chosen.begin(), chosen.end(), 0);
    return chosen;
  }
  for (const std::string& range : split_list(text)) {
    const std::size_t dash = range.find('-', 1);
    const auto core = [&](std::string_view number, std::int64_t least) {
      return parse_integer(number, fmt::format("each core of {} (such as 0-3,47)", option), least,
                           cores - 1);
    };
    const std::int64_t first = core(range.substr(0, dash), 0);
    const std::int64_t last =
        dash == std::string::npos ? first : core(range.substr(dash + 1), first);
    for (std::int64_t index = first; index <= last; ++index) chosen.push_back(index);
  }
  std::ranges::sort(chosen);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

std::vector<Option> common_options(std::initializer_list<std::string_view> names,
                                   const std::vector<Option>& own) {
  const std::vector<Option> known = every_common_option();
  std::vector<Option> options;
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(known, name, &Option::name);
    if (found == known.end()) fail(ErrorCode::internal, "{} is not a common option", name);
    options.push_back(*found);
    // The conditions come last, and those that follow --l2 go wherever it does.
    if (name != "--l2") continue;
    std::copy_if(found + 1, known.end(), std::back_inserter(options),
                 [](const Option& option) { return !is_named_apart(option.name); });
  }
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Workload read_whole_workload(const Arguments& arguments, std::string_view option) {
  Workload workload = load_workload(arguments.text(option));
  refuse_shared_paths(arguments, workload);
  for (const std::string& warning : workload.warnings) log_warning(warning);
  return workload;
}

Workload read_workload(const Arguments& arguments) {
  Workload workload = read_whole_workload(arguments, "WORKLOAD");
  select_cases(workload, arguments.list("--case"));
  return workload;
}

RunOptions read_run_options(const Arguments& arguments) {
  RunOptions options;
  if (arguments.has("--chip")) options.chip = load_chip(arguments.text("--chip"));
  options.settings = arguments.list("--set");
  const Chip chip = chip_for({}, options);
  const auto read = [&]<class T>(const Condition& condition, T& value) {
    const std::string name = option_name(condition);
    if (!arguments.has(name)) return;
    if constexpr (std::is_same_v<T, bool>) {
      value = true;
    } else if constexpr (std::is_same_v<T, CoreList>) {
      value = parse_cores(arguments.text(name), name, chip.vector_cores);
    } else {
      parse_word(condition.key, arguments.text(name), value);
    }
  };
  for_each_condition(read, options);
  if (arguments.has("--planner")) planner_for({.planner = options.planner});
  options.device = {.timing_only = arguments.has("--timing-only"),
                    .check = arguments.has("--check")};
  if (arguments.has("--dump")) {
    if (options.device.timing_only) fail("--dump needs bytes, and --timing-only moves none");
    options.dump_folder = arguments.text("--dump");
  }
  return options;
}

BatchOptions read_batch_options(const Arguments& arguments) {
  return {.jobs = arguments.integer("--jobs", 1, max_jobs).value_or(usable_processors()),
          .worker_command = arguments.worker_command,
          .progress = true};
}

}  // namespace npusim
