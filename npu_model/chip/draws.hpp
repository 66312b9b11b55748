// Draws: the chips that the real one might be, given how uncertain its constants are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "npu_model/chip/parameters.hpp"

namespace npusim {

inline constexpr std::int64_t max_draws = 1000;

// A constant's value in a draw: as often below the nominal one as above, and evenly spread on each
// side. It follows from the arguments alone, on every host. Draw 0 gives the nominal value.
double drawn_value(std::int64_t draw, std::string_view name, double nominal, ValueRange range);

// The values that draws give the parameter on this chip; only its own, if that is certain.
ValueRange plausible_range(const Chip& chip, const Parameter& parameter);

// A valid chip from a valid one. A parameter keeps its value if one of the settings (KEY=VALUE)
// names it, or if the drawn one would not agree with the other parameters.
Chip drawn_chip(const Chip& nominal, std::int64_t draw, const std::vector<std::string>& settings);

}  // namespace npusim
