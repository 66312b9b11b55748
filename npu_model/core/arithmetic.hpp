// Element-wise arithmetic, for the vector unit and for atomic adds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

// On dense elements of int8, int16, int32, float16, bfloat16 or float32. `out` may be an input.
void apply_arithmetic(isa::Arithmetic operation, DType dtype, const std::byte* left,
                      const std::byte* right, std::byte* out, std::int64_t count);

}  // namespace npusim
