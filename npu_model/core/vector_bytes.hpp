// What the instructions that work within the unified buffer do to it.
#pragma once

#include <cstddef>

#include "npu_model/isa/instruction.hpp"

namespace npusim {

// Runs a vector instruction or a ScalarMove, and returns whether a value overflowed.
bool compute_in_ub(const isa::Instruction& instruction, std::byte* ub);

// A Gather whose offsets lie in another buffer than its elements.
void gather_bytes(const isa::Gather& gather, const std::byte* offsets_ub, std::byte* ub);

}  // namespace npusim
