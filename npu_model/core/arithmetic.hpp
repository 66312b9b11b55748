// Element-wise arithmetic, for the vector unit and for atomic adds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

// On dense elements of int8, int16, int32, float16, bfloat16 or float32. `out` may be an input.
void apply_arithmetic(isa::Arithmetic operation, DType dtype, const std::byte* left,
                      const std::byte* right, std::byte* out, std::int64_t count,
                      bool overflows_to_infinity = false);

// On dense elements of float16, float32 or, for bit_not, int16. `out` may be the input.
void apply_function(isa::UnaryFunction function, DType dtype, const std::byte* in, std::byte* out,
                    std::int64_t count, bool overflows_to_infinity);

// The `count` lanes of a Cast from these bits of the buffer on. Returns whether one overflowed.
bool apply_cast(const isa::Cast& cast, std::byte* ub, std::int64_t src_bit, std::int64_t dst_bit,
                std::int64_t count);

// Makes each eight elements of float16, float32 or int32 one byte of `out`.
void apply_relation(isa::Relation relation, DType dtype, const std::byte* left,
                    const std::byte* right, std::byte* out, std::int64_t count);

}  // namespace npusim
