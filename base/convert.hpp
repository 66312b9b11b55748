// Numeric conversion between element types, as the chip does it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.hpp"

namespace npusim {

float float16_to_float(std::uint16_t bits);
float bfloat16_to_float(std::uint16_t bits);

// Converts `count` elements between two castable types, and returns whether any overflowed.
// - Results round to nearest, ties to even, once; that includes floats that become integers.
// - A value beyond the new type's range saturates, to the largest finite value for floats, and
//   counts as an overflow.
// - Between floats, infinities stay and every NaN becomes the quiet NaN of the same sign. As an
//   integer, an infinity saturates and a NaN is 0; both count as overflows.
// - Anything but zero becomes true, and any byte but zero is true.
// - Between equal types the bytes are copied.
bool convert_elements(DType from, DType to, const std::byte* source, std::byte* destination,
                      std::int64_t count);

}  // namespace npusim
