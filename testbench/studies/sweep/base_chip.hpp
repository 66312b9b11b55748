// What holds for a workload before a sweep moves anything.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "testbench/run/run_options.hpp"
#include "testbench/studies/sweep/axis.hpp"

namespace npusim {

// As chip_for, but a chip that cannot be had is left for the case's row to explain.
std::optional<Chip> chip_if_valid(const Case& item, const RunOptions& options);

// For each key, the value that all cases have under these options; empty where they differ.
std::map<std::string, std::string> common_values(const std::vector<std::string>& keys,
                                                 const std::vector<Case>& cases,
                                                 const RunOptions& options);

// Sets each axis's `own`.
void find_own_values(std::vector<SweepAxis>& axes, const std::vector<Case>& cases,
                     const RunOptions& options);

// Throws unless all cases run on the same one.
Chip common_chip(const std::vector<Case>& cases, const RunOptions& options);

}  // namespace npusim
