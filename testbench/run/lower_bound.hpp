// Times that no kernel can beat: an empty launch, and bytes moving at the chip's peak rates.
#pragma once

#include "host_rt/planners/planner.hpp"
#include "testbench/run/run_options.hpp"

namespace npusim {

struct TimeFloor {
  double launch_cycles = 0;
  double byte_cycles = 0;

  double cycles() const { return launch_cycles + byte_cycles; }
};

// For this plan, whatever its kernels do. Of the conditions, it heeds where the source starts.
TimeFloor plan_floor(const Plan& plan, const Chip& chip, const Conditions& conditions);

// For any plan: one launch that reads each element once and writes the result. It is 0 when
// there is nothing to copy.
TimeFloor request_floor(const CopyRequest& request, const Chip& chip, const Conditions& conditions);

struct SequenceFloor {
  TimeFloor all;
  TimeFloor copies;
};

// For a lowered sequence, whatever the plans of its copies.
SequenceFloor sequence_floor(const Sequence& sequence, const Chip& chip, Conditions conditions);

}  // namespace npusim
