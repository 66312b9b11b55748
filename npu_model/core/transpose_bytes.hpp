// What the transposes do to the unified buffer.
#pragma once

#include <cstddef>

#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

isa::TransposeBlocks as_blocks(const isa::TransposeTile& tile);

void transpose_bytes(const isa::TransposeBlocks& instruction, std::byte* ub);

}  // namespace npusim
