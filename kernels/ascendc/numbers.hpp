// The element types of compiled kernels, as the model knows them.
#pragma once

#include <cstdint>

#include "base/convert.hpp"
#include "kernels/ascendc/include/npusim/calls.h"

namespace npusim::ascendc {

constexpr DType dtype_of(Type type) {
  return type == Type::int4 ? DType::int8 : static_cast<DType>(type);
}

inline double number_in(std::uint64_t bits, Type type) {
  double number = 0;
  convert_elements(dtype_of(type), DType::float64, reinterpret_cast<const std::byte*>(&bits),
                   reinterpret_cast<std::byte*>(&number), 1);
  return number;
}

}  // namespace npusim::ascendc
