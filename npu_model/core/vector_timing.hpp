// How long an instruction occupies the vector pipe, given the banks of the unified buffer.
#pragma once

#include "npu_model/chip/chip.hpp"
#include "npu_model/isa/instruction.hpp"

namespace npusim {

// Without the pipeline's depth.
struct Occupancy {
  Cycles cycles = 0;
  Cycles without_conflicts = 0;
};

Occupancy vector_occupancy(const isa::Instruction& instruction, const Chip& chip);
Occupancy transpose_occupancy(const isa::TransposeBlocks& instruction, const Chip& chip);

// A repeat reads 16 blocks, and the buffer delivers eight in a cycle.
inline constexpr Cycles transpose_repeat_cycles = 2;

}  // namespace npusim
