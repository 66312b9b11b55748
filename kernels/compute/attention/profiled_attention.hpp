// Rebuilds attention from a profile, which records neither its layout nor whether it is causal.
#pragma once

#include <string>

#include "kernels/profiled_launch.hpp"

namespace npusim::kernels {

Op profiled_attention(const std::string& name, bool gradient, ProfiledLaunch& launch);

}  // namespace npusim::kernels
