// The options that several commands share, and what they mean.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/cli/command.hpp"
#include "testbench/run/batch.hpp"
#include "testbench/run/run_options.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

// The named ones of WORKLOAD, --case, --matmul-operands, --chip, --set, --planner, --l2,
// --timing-only, --transfers, --check, --rtl, --dump, --jobs and --json, followed by `own`. --l2
// brings along every condition that this list lacks.
std::vector<Option> common_options(std::initializer_list<std::string_view> names,
                                   const std::vector<Option>& own = {});

// "0,4-7", as rising numbers below `cores`, or "all" of any chip. Messages name the option.
std::vector<std::int64_t> parse_cores(std::string_view text, std::string_view option,
                                      std::int64_t cores);

// Loads the workload that the option names, guards its files against the command's outputs, and
// logs its warnings.
Workload read_whole_workload(const Arguments& arguments, std::string_view option);

// The same for WORKLOAD, with --case applied.
Workload read_workload(const Arguments& arguments);

// Throws for an unknown chip, setting or planner.
RunOptions read_run_options(const Arguments& arguments);

BatchOptions read_batch_options(const Arguments& arguments);

}  // namespace npusim
