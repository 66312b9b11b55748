// The box that a profiled slice cuts out of its input.
#pragma once

#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {

// Its extent on each axis of the input. The output may drop axes that were cut to 1, or add some;
// then as many axes as can be stay whole, and the launch notes that guess. Throws if nothing fits.
Dims profiled_cut(ProfiledLaunch& launch);

}  // namespace npusim::kernels
