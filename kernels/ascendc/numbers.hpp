// The element types and functions of compiled kernels, as the model knows them.
#pragma once

#include <cstdint>

#include "base/convert.hpp"
#include "kernels/ascendc/include/npusim/calls.h"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim::ascendc {

constexpr DType dtype_of(Type type) {
  return type == Type::int4 ? DType::int8 : static_cast<DType>(type);
}
static_assert(dtype_of(Type::float32) == DType::float32 &&
              dtype_of(Type::float16) == DType::float16 &&
              dtype_of(Type::bfloat16) == DType::bfloat16 && dtype_of(Type::int8) == DType::int8 &&
              dtype_of(Type::uint8) == DType::uint8 && dtype_of(Type::int16) == DType::int16 &&
              dtype_of(Type::uint16) == DType::uint16 && dtype_of(Type::int32) == DType::int32 &&
              dtype_of(Type::uint32) == DType::uint32 && dtype_of(Type::int64) == DType::int64 &&
              dtype_of(Type::uint64) == DType::uint64);

// Of a reduction or an atomic store.
constexpr isa::Arithmetic combination_of(Function function) {
  if (function == Function::add) return isa::Arithmetic::add;
  return function == Function::maximum ? isa::Arithmetic::maximum : isa::Arithmetic::minimum;
}

inline double number_in(std::uint64_t bits, Type type) {
  double number = 0;
  convert_elements(dtype_of(type), DType::float64, reinterpret_cast<const std::byte*>(&bits),
                   reinterpret_cast<std::byte*>(&number), 1);
  return number;
}

}  // namespace npusim::ascendc
