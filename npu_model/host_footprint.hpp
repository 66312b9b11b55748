// What a simulated chip takes of the host's memory, apart from the contents of device memory.
#pragma once

#include <cstdint>

#include "npu_model/chip/chip.hpp"

namespace npusim {

struct HostFootprint {
  std::int64_t resident_bytes = 0;  // what it may touch, which a control group counts
  std::int64_t mapped_bytes = 0;    // that and the rest of its mappings, which `ulimit` counts
};

HostFootprint host_footprint(const Chip& chip, bool timing_only);

}  // namespace npusim
