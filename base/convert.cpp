#include "base/convert.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/error.hpp"

namespace npusim {
namespace {

// A 16-bit float, by the width of its fraction.
template <int FractionBits>
struct Half {
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint16_t infinity = 0x7fff >> FractionBits << FractionBits;
  std::uint16_t bits;
};
using Float16 = Half<10>;
using BFloat16 = Half<7>;

struct Bool {
  std::uint8_t byte;
};

// The value as a built-in type, exactly.
template <class T>
auto widen(T value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return float16_to_float(value.bits);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<float>(std::uint32_t{value.bits} << 16);
  } else if constexpr (std::is_same_v<T, Bool>) {
    return static_cast<std::uint8_t>(value.byte != 0);
  } else {
    return value;
  }
}

// A double that rounds to a narrow float as the value itself would: bits that a double cannot
// hold are folded into a sticky one.
template <class T>
double to_sticky_double(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    constexpr T low_bits = 0x7ff;
    const bool exact = std::cmp_less(value, 1LL << 53) && std::cmp_greater(value, -(1LL << 53));
    if (!exact && (value & low_bits) != 0) value = (value & ~low_bits) | (low_bits + 1);
  }
  return static_cast<double>(value);
}

template <class To>
To to_half(double value, CastMode mode, bool& overflow) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto with_sign = [&](std::uint64_t magnitude) {
    return To{static_cast<std::uint16_t>((bits >> 63 << 15) | magnitude)};
  };
  if (std::isnan(value)) return with_sign(To::infinity | 1U << (To::fraction_bits - 1));
  if (std::isinf(value)) return with_sign(To::infinity);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + To::bias;
  const int dropped = std::min(52 - To::fraction_bits + std::max(1 - exponent, 0), 63);
  const std::uint64_t significand = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  const std::uint64_t rounded =
      (significand + (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  // The hidden bit, and any carry, spill into the exponent.
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << To::fraction_bits) + rounded;
  overflow |= magnitude >= To::infinity;
  const std::uint64_t largest = To::infinity - (mode.overflows_to_infinity ? 0 : 1);
  return with_sign(std::min(magnitude, largest));
}

template <class To, class From>
To to_float(From value, CastMode mode, bool& overflow) {
  const auto result = static_cast<To>(value);
  if constexpr (std::is_floating_point_v<From>) {
    const To sign = std::signbit(value) ? -1 : 1;
    if (std::isnan(value)) return std::copysign(std::numeric_limits<To>::quiet_NaN(), sign);
    if (std::isinf(result) && !std::isinf(value)) {
      overflow = true;
      if (!mode.overflows_to_infinity) return sign * std::numeric_limits<To>::max();
    }
  }
  return result;
}

// A float must be whole.
template <class To, class From>
To saturated(From value, bool& overflow) {
  using Limits = std::numeric_limits<To>;
  bool below = false;
  bool above = false;
  if constexpr (std::is_floating_point_v<From>) {
    if (std::isnan(value)) {
      overflow = true;
      return 0;
    }
    below = value < static_cast<From>(Limits::min());
    above = value >= static_cast<From>(To{1} << (Limits::digits - 1)) * 2;
  } else {
    below = std::cmp_less(value, Limits::min());
    above = std::cmp_greater(value, Limits::max());
  }
  overflow |= below || above;
  if (below) return Limits::min();
  return above ? Limits::max() : static_cast<To>(value);
}

template <class To, class From>
To wrapped(From value) {
  bool ignored = false;
  if constexpr (std::is_integral_v<From>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_signed_v<To>) {
    return static_cast<To>(saturated<std::common_type_t<To, std::int32_t>>(value, ignored));
  } else {
    return value < 0 ? static_cast<To>(saturated<std::int64_t>(value, ignored))
                     : static_cast<To>(saturated<std::uint64_t>(value, ignored));
  }
}

template <class To, class From>
To to_integer(From value, CastMode mode, bool& overflow) {
  if constexpr (std::is_floating_point_v<From>) {
    value = mode.truncates ? std::trunc(value) : std::rint(value);
  }
  const To nearest = saturated<To>(value, overflow);
  return mode.wraps ? wrapped<To>(value) : nearest;
}

template <class To, class From>
To narrow(From value, CastMode mode, bool& overflow) {
  if constexpr (std::is_same_v<To, Bool>) {
    return Bool{value != 0};
  } else if constexpr (std::is_integral_v<To>) {
    return to_integer<To>(value, mode, overflow);
  } else if constexpr (std::is_floating_point_v<To>) {
    return to_float<To>(value, mode, overflow);
  } else {
    const double wide =
        mode.through_float32 ? to_float<float>(value, mode, overflow) : to_sticky_double(value);
    return to_half<To>(wide, mode, overflow);
  }
}

template <class From, class To>
bool convert_all(const std::byte* source, std::byte* destination, std::int64_t count,
                 CastMode mode) {
  bool overflow = false;
  for (std::int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, source + i * sizeof(From), sizeof(From));
    const To result = narrow<To>(widen(value), mode, overflow);
    std::memcpy(destination + i * sizeof(To), &result, sizeof(To));
  }
  return overflow;
}

template <class Visitor>
bool with_type(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::boolean: return visit(Bool{});
    case DType::int8: return visit(std::int8_t{});
    case DType::uint8: return visit(std::uint8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::uint16: return visit(std::uint16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::uint32: return visit(std::uint32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint64: return visit(std::uint64_t{});
    case DType::float16: return visit(Float16{});
    case DType::bfloat16: return visit(BFloat16{});
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    default: fail("{} cannot be cast to or from another type", dtype_name(dtype));
  }
}

}  // namespace

float float16_to_float(std::uint16_t bits) {
  const std::uint32_t sign = static_cast<std::uint32_t>(bits & 0x8000U) << 16;
  const std::uint32_t shifted = static_cast<std::uint32_t>(bits & 0x7fffU) << 13;
  if ((bits & Float16::infinity) == Float16::infinity) {
    return std::bit_cast<float>(sign | shifted | 0x7f800000U);
  }
  // The product moves the exponent to float's bias, and normalises subnormals.
  const float magnitude = std::bit_cast<float>(shifted) * 0x1p112F;
  return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(magnitude));
}

bool convert_elements(DType from, DType to, const std::byte* source, std::byte* destination,
                      std::int64_t count, CastMode mode) {
  if (from == to) {
    if (count > 0) std::memmove(destination, source, count * element_bytes(from));
    return false;
  }
  return with_type(from, [&]<class From>(From) {
    return with_type(
        to, [&]<class To>(To) { return convert_all<From, To>(source, destination, count, mode); });
  });
}

}  // namespace npusim
