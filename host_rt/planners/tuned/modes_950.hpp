// The vendor's modes for the 950 are tiled without a search, so `tuned` asks them, and needs no
// outline.
#pragma once

#include <optional>

#include "host_rt/planners/planner.hpp"

namespace npusim::tuned {

// On the scale of estimate_ns. Nothing if the step runs in no such mode on this chip.
std::optional<double> estimate_950_ns(const Step& step, const Chip& chip);

}  // namespace npusim::tuned
