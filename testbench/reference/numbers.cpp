#include "testbench/reference/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace npusim::reference {
namespace {

static_assert(std::endian::native == std::endian::little);

using Bits = std::uint64_t;

// Holds any element exactly, as magnitude * 2^exponent.
struct Number {
  enum class Kind : std::uint8_t { finite, infinite, nan };
  Kind kind = Kind::finite;
  bool negative = false;
  Bits magnitude = 0;
  int exponent = 0;
};

constexpr Bits ones(int count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

struct FloatLayout {
  int exponent_bits;
  int fraction_bits;

  Bits sign() const { return Bits{1} << (exponent_bits + fraction_bits); }
  Bits infinity() const { return ones(exponent_bits) << fraction_bits; }
  // The weight of the last bit of a subnormal number.
  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }
};

FloatLayout layout_of(DType dtype) {
  switch (dtype) {
    case DType::float16: return {5, 10};
    case DType::bfloat16: return {8, 7};
    case DType::float32: return {8, 23};
    default: return {11, 52};
  }
}

bool is_signed_integer(DType dtype) {
  using enum DType;
  return dtype == int8 || dtype == int16 || dtype == int32 || dtype == int64;
}

int width_bits(DType dtype) { return static_cast<int>(element_bytes(dtype)) * 8; }

Bits load(DType dtype, const std::byte* element) {
  Bits bits = 0;
  std::memcpy(&bits, element, element_bytes(dtype));
  return bits;
}

Number decode_float(FloatLayout layout, Bits bits) {
  const bool negative = (bits & layout.sign()) != 0;
  const Bits fraction = bits & ones(layout.fraction_bits);
  const Bits field = (bits >> layout.fraction_bits) & ones(layout.exponent_bits);
  if (field == ones(layout.exponent_bits)) {
    return {fraction == 0 ? Number::Kind::infinite : Number::Kind::nan, negative};
  }
  if (field == 0) return {Number::Kind::finite, negative, fraction, layout.least_exponent()};
  return {Number::Kind::finite, negative, fraction | Bits{1} << layout.fraction_bits,
          layout.least_exponent() + static_cast<int>(field) - 1};
}

Number decode(DType dtype, Bits bits) {
  if (is_float(dtype)) return decode_float(layout_of(dtype), bits);
  if (dtype == DType::boolean) return {.magnitude = bits != 0 ? 1U : 0U};
  const int width = width_bits(dtype);
  const bool negative = is_signed_integer(dtype) && bits > ones(width - 1);
  return {.negative = negative, .magnitude = negative ? (0 - bits) & ones(width) : bits};
}

// value * 2^shift, rounded to nearest with ties to even; all ones if that needs over 64 bits.
Bits scale(Bits value, int shift) {
  if (value == 0 || shift < -64) return 0;
  if (shift >= 0) return shift > std::countl_zero(value) ? ~Bits{0} : value << shift;
  const Bits kept = shift == -64 ? 0 : value >> -shift;
  const Bits dropped = value & ones(-shift);
  const Bits half = Bits{1} << (-shift - 1);
  return kept + (dropped > half - kept % 2 ? 1 : 0);
}

Bits encode_float(FloatLayout layout, const Number& number, FloatOverflow overflow) {
  const Bits sign = number.negative ? layout.sign() : 0;
  if (number.kind == Number::Kind::infinite) return sign | layout.infinity();
  if (number.kind == Number::Kind::nan) {
    return sign | layout.infinity() | Bits{1} << (layout.fraction_bits - 1);
  }
  if (number.magnitude == 0) return sign;
  const int top = number.exponent + 63 - std::countl_zero(number.magnitude);
  const int last = std::max(top - layout.fraction_bits, layout.least_exponent());
  // Adding lets the leading bit, and any carry from rounding, count into the exponent field.
  const Bits bits = (static_cast<Bits>(last - layout.least_exponent()) << layout.fraction_bits) +
                    scale(number.magnitude, number.exponent - last);
  if (bits < layout.infinity()) return sign | bits;
  return sign | (overflow == FloatOverflow::infinite ? layout.infinity() : layout.infinity() - 1);
}

Bits encode_integer(DType dtype, const Number& number) {
  if (number.kind == Number::Kind::nan) return 0;
  const Bits magnitude =
      number.kind == Number::Kind::infinite ? ~Bits{0} : scale(number.magnitude, number.exponent);
  const Bits most = ones(precision_bits(dtype));
  if (!number.negative) return std::min(magnitude, most);
  return is_signed_integer(dtype) ? 0 - std::min(magnitude, most + 1) : 0;
}

Bits encode(DType dtype, const Number& number) {
  if (is_float(dtype)) return encode_float(layout_of(dtype), number, FloatOverflow::largest);
  if (dtype != DType::boolean) return encode_integer(dtype, number);
  return number.kind != Number::Kind::finite || number.magnitude != 0 ? 1 : 0;
}

// The whole part in two's complement, of which a narrower type keeps the low bits.
Bits whole_part(const Number& number, Bits most_above_zero, Bits most_below_zero) {
  if (number.kind == Number::Kind::nan) return 0;
  Bits whole = ~Bits{0};
  if (number.kind == Number::Kind::finite && number.exponent >= 0) {
    whole = scale(number.magnitude, number.exponent);
  } else if (number.kind == Number::Kind::finite) {
    whole = number.exponent > -64 ? number.magnitude >> -number.exponent : 0;
  }
  return number.negative ? 0 - std::min(whole, most_below_zero) : std::min(whole, most_above_zero);
}

Bits cast(DType from, Number number, DType to, FloatOverflow overflow) {
  if (to == DType::boolean) return encode(to, number);
  if (is_float(to)) {
    // PyTorch makes its 16-bit floats from float32, which holds any narrower type exactly.
    if (width_bits(to) == 16 && width_bits(from) >= 32 && from != DType::float32) {
      const FloatLayout single = layout_of(DType::float32);
      number = decode_float(single, encode_float(single, number, overflow));
    }
    return encode_float(layout_of(to), number, overflow);
  }
  if (!is_float(from) || !is_signed_integer(to)) return whole_part(number, ones(64), ones(63) + 1);
  const Bits most = ones(to == DType::int64 ? 63 : 31);
  return whole_part(number, most, most + 1);
}

}  // namespace

void cast_element(DType from, const std::byte* source, DType to, std::byte* destination,
                  FloatOverflow overflow) {
  const Bits bits = cast(from, decode(from, load(from, source)), to, overflow);
  std::memcpy(destination, &bits, element_bytes(to));
}

double to_double(DType dtype, const std::byte* element) {
  return std::bit_cast<double>(encode(DType::float64, decode(dtype, load(dtype, element))));
}

void from_double(double value, DType dtype, std::byte* element) {
  const Bits bits = encode(dtype, decode(DType::float64, std::bit_cast<Bits>(value)));
  std::memcpy(element, &bits, element_bytes(dtype));
}

int precision_bits(DType dtype) {
  if (is_float(dtype)) return layout_of(dtype).fraction_bits + 1;
  return width_bits(dtype) - (is_signed_integer(dtype) ? 1 : 0);
}

std::string format_element(DType dtype, const std::byte* element) {
  std::string bits = "0x";
  for (std::int64_t at = element_bytes(dtype); at-- > 0;) {
    bits += fmt::format("{:02x}", std::to_integer<int>(element[at]));
  }
  if (!is_castable(dtype)) return bits;
  if (is_float(dtype)) return fmt::format("{:.9g} ({})", to_double(dtype, element), bits);
  const Number number = decode(dtype, load(dtype, element));
  return fmt::format("{}{} ({})", number.negative ? "-" : "", number.magnitude, bits);
}

}  // namespace npusim::reference
