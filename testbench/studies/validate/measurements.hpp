// Kernel times from real chips: cases with `measured_us`, or a file from the vendor's profiler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testbench/run/run_options.hpp"
#include "testbench/studies/validate/cycle_counts.hpp"
#include "testbench/studies/validate/skipped_rows.hpp"
#include "testbench/workload/workload.hpp"

namespace npusim {

struct Measurements {
  Workload workload;
  std::vector<SkippedRow> skipped;
  std::optional<ProfiledChip> profiled;  // for a profiler's file
};

// Reads kernel_details.csv or op_summary.csv; empty if the text has no profiler's header. Launches
// of one operator on the same shapes, unit, mode and state of its code become one case, with their
// median times. Throws if its cycle counts contradict the chip that the options ask for.
std::optional<Measurements> parse_profiler_csv(const SalvagedText& file, const std::string& name,
                                               const RunOptions& options = {});

// A profiler's file or a workload file; "-" is standard input.
Measurements load_measurements(const std::string& path, const RunOptions& options = {});

}  // namespace npusim
