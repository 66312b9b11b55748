// How long an instruction occupies the vector pipe, given the banks of the unified buffer.
#pragma once

#include <span>

#include "npu_model/chip/chip.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

// Without the pipeline's depth.
struct Occupancy {
  Cycles cycles = 0;
  Cycles without_conflicts = 0;
};

// One repeat in a cycle, unless the operands conflict.
Occupancy lane_occupancy(const isa::Operand& dst, std::span<const isa::Operand> sources,
                         const isa::Lanes& lanes, std::int64_t size, const Chip& chip);
Occupancy transpose_occupancy(const isa::TransposeBlocks& instruction, const Chip& chip);

// A repeat reads 16 blocks, and the buffer delivers eight in a cycle.
inline constexpr Cycles transpose_repeat_cycles = 2;

}  // namespace npusim
