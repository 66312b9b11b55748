// The launches in the vendor profiler's kernel_details.csv or op_summary.csv.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_file.hpp"
#include "testbench/run/run_options.hpp"
#include "testbench/studies/validate/cycle_counts.hpp"
#include "testbench/studies/validate/profiler_ops.hpp"
#include "testbench/studies/validate/skipped_rows.hpp"

namespace npusim {

struct ProfiledRow {
  std::int64_t line = 0;
  std::shared_ptr<const ProfiledWork> work;  // shared by the launches with the same cells
  double us = 0;
  std::string fault;  // why its times cannot be used, if so
  bool communicates = false;
  bool on_ai_cpu = false;
  bool compiled_in = false;                // its operator's state is static
  std::optional<double> miss_rate;         // of the instruction cache
  std::map<std::string, double> counters;  // by the keys of Measurement::values

  // Each is empty where the file lacks it.
  std::optional<double> start_us, task;
  std::string device, stream;
};

struct Profile {
  std::string name;
  ProfiledChip chip;
  std::vector<ProfiledRow> launches;  // in the file's order
  std::vector<SkippedRow> skipped;    // lines that are no launch, and lost parts of the file

  std::string origin(std::int64_t line) const;
  SkippedRow skipping(const ProfiledRow& launch, std::string reason, bool failed) const;
};

// Empty if the text has no profiler's header. Throws if its cycle counts contradict the chip that
// the options ask for.
std::optional<Profile> parse_profile(std::string_view text, const std::string& name,
                                     const RunOptions& options = {});

// The same, for what could be read of a file. Also throws if no launch has shapes.
std::optional<Profile> salvaged_profile(const SalvagedText& file, const std::string& name,
                                        const RunOptions& options);

// "-" is standard input. Throws for any other kind of file.
Profile load_profile(const std::string& path, const RunOptions& options = {});

}  // namespace npusim
