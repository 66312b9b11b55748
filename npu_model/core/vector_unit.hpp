// The vector pipe: the limits of its instructions, their time, and what they do to the buffer.
#pragma once

#include <cstddef>

#include "npu_model/core/transpose_unit.hpp"
#include "npu_model/core/ub_banks.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

void check_vector_limits(const isa::Instruction& instruction, const Chip& chip);

// Fills in the lengths that depend on the buffer's contents, and returns whether there were any.
bool settle_lengths(isa::Instruction& instruction, const std::byte* ub);

// `ub` is null when no bytes move. Sets `overflow` when a value overflows.
Occupancy run_vector(const Operation& operation, const Chip& chip, TransposeUnit& transposer,
                     std::byte* ub, bool& overflow);

// The bytes alone, of a vector instruction or a ScalarMove.
void execute_in_ub(const isa::Instruction& instruction, std::byte* ub);
// A Gather whose offsets lie in another buffer than its elements.
void gather_bytes(const isa::Gather& gather, const std::byte* offsets_ub, std::byte* ub);
// Likewise, a GatherMask and its pattern, and a Select and its bits.
void gather_masked_bytes(const isa::GatherMask& gather, const std::byte* pattern_ub, std::byte* ub);
void select_bytes(const isa::Select& select, const std::byte* bits_ub, std::byte* ub);

}  // namespace npusim
