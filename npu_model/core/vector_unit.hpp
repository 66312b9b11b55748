// The vector pipe: the limits of its instructions, their time, and what they do to the buffer.
#pragma once

#include <cstddef>

#include "npu_model/core/transpose_unit.hpp"
#include "npu_model/core/ub_banks.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

void check_vector_limits(const isa::Instruction& instruction, const Chip& chip);

// `ub` is null when no bytes move. Sets `overflow` when a value overflows.
Occupancy run_vector(const Operation& operation, const Chip& chip, TransposeUnit& transposer,
                     std::byte* ub, bool& overflow);

// The bytes alone, of a vector instruction or a ScalarMove.
void execute_in_ub(const isa::Instruction& instruction, std::byte* ub);

}  // namespace npusim
