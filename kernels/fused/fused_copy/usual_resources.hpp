// Sets a chip against the presets, in the resources that a copy's tiling weighs.
#pragma once

#include <optional>

#include "npu_model/chip/chip.hpp"

namespace npusim::kernels {

// The chip with those of the preset that is most like it, or nothing if it has them already. It
// gains no buffer and no axes, so a tiling for it runs on the chip too. Names play no part.
std::optional<Chip> with_usual_resources(const Chip& chip);

}  // namespace npusim::kernels
