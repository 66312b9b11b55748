// Hashes of all that decides a sweep's rows, so that it never resumes from stale ones.
#pragma once

#include <string>
#include <vector>

#include "testbench/run/run_options.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

// Of the program that simulates (see BatchOptions), its kernels and its planners.
std::string build_hash(const std::vector<std::string>& worker_command);

// Of the cases' names alone, so that a case can be mended without loss of the others' rows.
std::string workload_hash(const Workload& workload);

// For each case, of its keys and of the contents of its files, wherever those lie.
std::vector<std::string> input_hashes(const Workload& workload);

std::string chip_hash(const Chip& chip);

// `chip` is the chip_hash of the options' chip, and `varied` the keys or their values.
std::string options_hash(RunOptions options, const std::string& chip, const std::string& varied);

}  // namespace npusim
