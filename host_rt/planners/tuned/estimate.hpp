// The arithmetic by which `tuned` ranks its choices. No reported time comes from it.
#pragma once

#include "host_rt/planners/tuned/outline.hpp"

namespace npusim::tuned {

// What a move asks of memory, whichever kernel does it.
struct Footprint {
  double bytes = 0;         // that it writes
  double source_lines = 0;  // of L2, that it reads
  bool source_in_l2 = false;
};

// Of one launch, with cold code.
double estimate_ns(const Outline& outline, std::int64_t element_bytes, const Footprint& footprint,
                   const Chip& chip);

}  // namespace npusim::tuned
