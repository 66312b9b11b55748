// What the user asked of a run, and the conditions that follow for each case. An option that is
// given wins over a case's key, and the key over the default.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

// What is empty was not given.
struct RunOptions {
  // What is done with the bytes. Neither changes a cycle.
  struct Checks {
    bool timing_only = false;
    bool check = false;
  };

  std::optional<Chip> chip;
  std::vector<std::string> settings;  // KEY=VALUE, applied to whichever chip a case runs on
  NPUSIM_CASE_CONDITIONS(NPUSIM_GIVEN)
  NPUSIM_RUN_CONDITIONS(NPUSIM_GIVEN)
  Checks device;
  std::string dump_folder;  // for .npy files of each case's operands
  std::int64_t draw = 0;    // of the uncertain constants; 0 leaves them as the chip has them
};

// What --vary and --versus take besides chip parameters: "chip", and the conditions of a case.
std::vector<std::string> variable_keys();

// A case's clock goes with its chip, so an option that replaces the one drops the other.
Conditions conditions_for(const Case& item, const RunOptions& options);

// With the settings applied, and the rest drawn. Throws unless the outcome is a valid chip.
Chip chip_for(const Case& item, const RunOptions& options);

}  // namespace npusim
