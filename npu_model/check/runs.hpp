// The bytes of an access in as few runs as its axes allow.
#pragma once

#include <cstdint>

#include "npu_model/isa/accesses.hpp"

namespace npusim::check {

// Calls visit(begin, end). Axes whose runs touch or overlap become one run.
template <class Visit>
void for_each_range(isa::Access access, const Visit& visit) {
  for (isa::Access::Axis& axis : access.axes) {
    if (axis.pitch_bytes > access.bytes) continue;
    access.bytes += (axis.count - 1) * axis.pitch_bytes;
    axis.count = 1;
  }
  access.for_each_run([&](std::uint64_t begin) { visit(begin, begin + access.bytes); });
}

}  // namespace npusim::check
