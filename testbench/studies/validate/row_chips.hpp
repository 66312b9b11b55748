// Which chip a measured row is simulated on. A measurement's chip is a fact, so --chip does not
// replace it as it does elsewhere.
#pragma once

#include <cstdint>
#include <vector>

#include "testbench/studies/validate/validation.hpp"

namespace npusim {

enum class ChipUse : std::uint8_t {
  whole,      // the row names no chip, or the preset that this one extends
  constants,  // it names another preset that shares the calibration: only the fitted constants
  none,
};

ChipUse use_for(const Case& item, const Chip& chip);

// Fills in the row's chip and conditions, and notes what it assumed.
void choose_chip(ValidatedRow& row, const RunOptions& options);

// --chip, or else the preset of the default family that most rows name; with --set applied.
Chip chip_to_fit(const std::vector<ValidatedRow>& rows, const RunOptions& options);

}  // namespace npusim
