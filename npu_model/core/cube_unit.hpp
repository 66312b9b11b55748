// The cube core's MTE1 and matrix pipes: what their instructions do, and how long they take.
#pragma once

#include "npu_model/core/local_buffers.hpp"
#include "npu_model/isa/instruction.hpp"

namespace npusim {

// Returns its cycles, without the pipeline's depth. `buffers` is null when no bytes move.
Cycles run_cube(const isa::Instruction& instruction, const Chip& chip, LocalBuffers* buffers);

}  // namespace npusim
