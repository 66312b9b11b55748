// Which chip a profile was taken on, as far as its cycle counts tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "npu_model/chip/chip.hpp"

namespace npusim {

// What one launch spent on the cores of one kind. The profiler counts the cycles, and works out
// us = cycles / clock / blocks * ceil(blocks / cores).
struct CycleCount {
  bool on_cube = false;
  double blocks = 0;
  double cycles = 0;
  double us = 0;
  // The cores of this kind times their clock, where a utilization gives that away; otherwise 0.
  double capacity_mhz = 0;

  bool fits(const Chip& chip) const;
};

struct ProfiledChip {
  Chip chip;            // with the settings applied
  std::string finding;  // a sentence on how the chip is known
  bool assumed = false;
};

// The given chip, or else the preset that the counts fit. Throws, with what they show, if they
// contradict it. Up to half of them may show another clock, as when a chip throttles.
ProfiledChip identify_chip(const std::vector<CycleCount>& counts, const std::optional<Chip>& given,
                           const std::vector<std::string>& settings);

}  // namespace npusim
