// Numeric conversion between element types, as the chip does it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.hpp"

namespace npusim {

float float16_to_float(std::uint16_t bits);

// Ways to depart from what the Cast instruction does by default.
struct CastMode {
  // A float becomes an integer by rounding towards zero.
  bool truncates = false;
  // An integer keeps its low bits. A float still saturates first: from -2^63 to 2^64 - 1 for an
  // unsigned result, and otherwise to the range of int32 or, for that type, int64.
  bool wraps = false;
  // A float beyond the new type's range becomes infinite.
  bool overflows_to_infinity = false;
  // A 16-bit float is rounded from the float32 nearest to the value.
  bool through_float32 = false;
};

inline constexpr CastMode pytorch_cast{
    .truncates = true, .wraps = true, .overflows_to_infinity = true, .through_float32 = true};

// Converts `count` elements between two castable types, and returns whether any overflowed: lay,
// once rounded, beyond the new type's range. Unless the mode says otherwise:
// - Results round to nearest, ties to even, once; that includes floats that become integers.
// - An overflow saturates, to the largest finite value for floats.
// - Between floats, infinities stay and every NaN becomes the quiet NaN of the same sign. As an
//   integer, an infinity saturates and a NaN is 0; both count as overflows.
// - Anything but zero becomes true, and any byte but zero is true.
// - Between equal types the bytes are copied.
bool convert_elements(DType from, DType to, const std::byte* source, std::byte* destination,
                      std::int64_t count, CastMode mode = {});

}  // namespace npusim
