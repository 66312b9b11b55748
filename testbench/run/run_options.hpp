// What the user asked of a run, and the conditions that follow for each case. An option that is
// given wins over a case's key, and the key over the default.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/device.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

// What is empty was not given.
struct RunOptions {
  std::optional<Chip> chip;
  std::vector<std::string> settings;  // KEY=VALUE, applied to whichever chip a case runs on
  std::string planner;
  std::optional<L2State> l2;
  bool transfers = false;  // upload the source and download the result by DMA
  DeviceOptions device;
  std::string dump_folder;  // for .npy files of each case's operands
};

// All that decides a case's time, besides the chip that it starts from.
struct Conditions {
  std::vector<std::string> settings;  // KEY=VALUE; the case's own clock is the first
  std::string planner = "cann";
  L2State l2 = L2State::cold;
  bool transfers = false;
  std::vector<std::int64_t> rtl_cores;

  bool operator==(const Conditions&) const = default;
};

// A case's clock goes with its chip, so an option that replaces the one drops the other.
Conditions conditions_for(const Case& item, const RunOptions& options);

// With the settings applied. Throws unless the outcome is a valid chip.
Chip chip_for(const Case& item, const RunOptions& options);

}  // namespace npusim
