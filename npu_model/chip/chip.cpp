#include "npu_model/chip/chip.hpp"

#include <cmath>

namespace npusim {

Cycles Chip::cycles_in_ns(double ns) const { return std::llround(ns * clock_mhz / 1000); }

}  // namespace npusim
