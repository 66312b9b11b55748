// The cube core's MTE1 and matrix pipes: what their instructions do, and how long they take.
#pragma once

#include "npu_model/core/local_buffers.hpp"
#include "npu_model/isa/instruction.hpp"

namespace npusim {

// Both take a LoadFractals or an Mmad. The cycles leave out the pipeline's depth.
Cycles cube_occupancy(const isa::Instruction& instruction, const Chip& chip);
void compute_in_cube(const isa::Instruction& instruction, LocalBuffers& buffers);

}  // namespace npusim
