// The conditions under which a case is simulated.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/device.hpp"
#include "testbench/workload/case.hpp"

namespace npusim {

enum class L2State : std::uint8_t {
  cold,  // empty
  warm,  // the source was just written, so what fits of it is there
};

std::string_view l2_state_name(L2State state);
L2State parse_l2_state(std::string_view name);

struct RunOptions {
  std::optional<Chip> chip;           // for cases that name none; empty is the default chip
  std::vector<std::string> settings;  // KEY=VALUE, applied to whichever chip a case runs on
  std::string planner = "cann";
  L2State l2 = L2State::cold;
  bool transfers = false;  // upload the source and download the result by DMA
  DeviceOptions device;
  std::string dump_folder;  // for .npy files of each case's operands; empty writes none
};

// The case's own chip or else that of the options, then the settings, then the case's own clock.
// Throws unless the outcome is a valid chip.
Chip chip_for(const Case& item, const RunOptions& options);

}  // namespace npusim
