// Rebuilds convolutions from a profile, where their operands are mostly in private formats.
#pragma once

#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {

Op profiled_convolution(ProfiledLaunch& launch);
Op profiled_input_gradient(ProfiledLaunch& launch);
Op profiled_filter_gradient(ProfiledLaunch& launch);

}  // namespace npusim::kernels
