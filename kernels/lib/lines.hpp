// How many lines of L2 a move meets, for estimates.
#pragma once

#include <cstdint>

#include "kernels/lib/box.hpp"

namespace npusim::kernels {

// On average, if runs start a multiple of `pitch` bytes apart.
double lines_of_run(double bytes, std::int64_t pitch, std::int64_t line_bytes);

// The distinct lines of a box's source, about.
double lines_read(const Box& box, std::int64_t line_bytes);

}  // namespace npusim::kernels
