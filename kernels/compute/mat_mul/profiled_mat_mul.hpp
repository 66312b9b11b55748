// Rebuilds a matrix product from a profile, which gives its operands as they are stored.
#pragma once

#include <string>

#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {

Op profiled_mat_mul(const std::string& name, ProfiledLaunch& launch);

}  // namespace npusim::kernels
