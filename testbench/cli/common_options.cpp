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

std::vector<std::string> planner_names() {
  register_search_planners();
  std::vector<std::string> names;
  for (const Planner& planner : all_planners()) names.push_back(planner.name);
  return names;
}

std::vector<Option> every_common_option() {
  return {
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
      {"--planner", "NAME",
       fmt::format("One of {} (default: {})", fmt::join(planner_names(), ", "),
                   Conditions().planner)},
      {"--l2", "cold|warm", "L2 starts empty (default), or as if the source was just written"},
      {"--timing-only", "", "Move and check no tensor bytes; the cycles are the same"},
      {"--transfers", "", "Upload the source and download the result by DMA"},
      {"--check", "", "Also look for races, missing flags and reads of unwritten memory"},
      {.name = "--rtl",
       .value = "CORES",
       .help = "Use the Verilated blocks on core 0, or as in --rtl=0,4-7 or --rtl=all",
       .implied = "0"},
      {"--dump", "DIR", "Write each case's source and result there, as .npy files"},
      {"--jobs", "N", "Worker processes (default: one for each processor)"},
      {"--json", "", "Print one line of JSON for each result"},
  };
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
  if (arguments.has("--planner")) {
    options.planner = planner_for({.planner = arguments.text("--planner")}).name;
  }
  if (arguments.has("--l2")) options.l2 = parse_l2_state(arguments.text("--l2"));
  options.transfers = arguments.has("--transfers");
  options.device = {.timing_only = arguments.has("--timing-only"),
                    .check = arguments.has("--check")};
  if (arguments.has("--rtl")) {
    options.device.rtl_cores = parse_cores(arguments.text("--rtl"), "--rtl", chip.vector_cores);
  }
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
