// Chips side by side.
#pragma once

#include <string>
#include <vector>

#include "npu_model/chip/chip.hpp"

namespace npusim {

// A table of their main parameters.
std::string chips_text(const std::vector<Chip>& chips);

// A line for each, with every parameter.
std::string chips_json(const std::vector<Chip>& chips);

}  // namespace npusim
