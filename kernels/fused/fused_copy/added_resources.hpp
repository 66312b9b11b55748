// What a chip has more of than the presets, among the resources that a copy's tiling weighs.
#pragma once

#include <optional>

#include "npu_model/chip/chip.hpp"

namespace npusim::kernels {

// The chip with no more of any than the preset that is most like it in them, or nothing if it has
// no more. Names play no part, so equal parameters give equal tilings.
std::optional<Chip> without_added_resources(const Chip& chip);

}  // namespace npusim::kernels
