// Gather, GatherMask and Select, whose elements the buffer's contents choose.
#pragma once

#include <cstddef>

#include "npu_model/operation.hpp"

namespace npusim {

// Fills in the lengths that depend on the buffer's contents, and returns whether there were any.
bool settle_lengths(isa::Instruction& instruction, const std::byte* ub);

// What chooses may lie in another buffer, so the checker moves its marks by the same code.
void gather_bytes(const isa::Gather& gather, const std::byte* offsets_ub, std::byte* ub);
void gather_masked_bytes(const isa::GatherMask& gather, const std::byte* pattern_ub, std::byte* ub);

void select_bytes(const isa::Select& select, std::byte* ub);

}  // namespace npusim
