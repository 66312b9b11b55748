// The reference's own arithmetic on elements, worked out from their bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/dtype.hpp"

namespace npusim::reference {

// What becomes of a finite value that is too large for a float type.
enum class FloatOverflow : std::uint8_t { infinite, largest };

// These four take castable types. The first is the Cast operator, as docs/kernels.md defines it.
void cast_element(DType from, const std::byte* source, DType to, std::byte* destination,
                  FloatOverflow overflow);
// The same for many, in vector instructions (bulk_casts.cpp). A test holds it to the first.
void cast_elements(DType from, const std::byte* source, DType to, std::byte* destination,
                   std::int64_t count, FloatOverflow overflow);
double to_double(DType dtype, const std::byte* element);
// The nearest value that the type holds; ties go to even.
void from_double(double value, DType dtype, std::byte* element);

// The bits of a number that the type holds exactly: 11 for float16, 7 for int8.
int precision_bits(DType dtype);

// "1.5 (0x3e00)"; only the bits for a type that is not castable.
std::string format_element(DType dtype, const std::byte* element);

}  // namespace npusim::reference
