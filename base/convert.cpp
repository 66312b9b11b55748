// No conversion has a branch that depends on the value, so that the compiler makes vector code.
#include "base/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "base/vector_clones.hpp"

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

// Nonzero once a value has overflowed. The vectoriser cannot accumulate a bool.
using Overflow = unsigned;

float float_of(Float16 value) {
  const std::uint32_t sign = static_cast<std::uint32_t>(value.bits & 0x8000U) << 16;
  const std::uint32_t shifted = static_cast<std::uint32_t>(value.bits & 0x7fffU) << 13;
  // The product moves the exponent to float's bias, and normalises subnormals.
  const auto finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted) * 0x1p112F);
  const bool special = shifted >= std::uint32_t{Float16::infinity} << 13;
  return std::bit_cast<float>(sign | finite | (special ? 0x7f800000U : 0));
}

// The value as a built-in type of at least 32 bits, exactly.
template <class T>
auto widen(T value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return float_of(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<float>(std::uint32_t{value.bits} << 16);
  } else if constexpr (std::is_same_v<T, Bool>) {
    return value.byte != 0 ? 1 : 0;
  } else {
    return +value;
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

// As std::max, which the compiler would turn into a branch here.
template <class Bits>
Bits at_least(Bits value, Bits least) {
  return value + ((least - value) & -Bits{value < least});
}

template <class To, class Real>
std::uint16_t to_half(Real value, CastMode mode, Overflow& overflow) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  constexpr int sign_bit = 8 * sizeof(Real) - 1;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr Bits bias = std::numeric_limits<Real>::max_exponent - 1;
  constexpr Bits infinity = (2 * bias + 1) << fraction_bits;
  const auto bits = std::bit_cast<Bits>(value);
  const Bits size = bits & std::numeric_limits<Bits>::max();
  const Bits field = at_least<Bits>(size >> fraction_bits, 1);
  const Bits significand = size - ((field - 1) << fraction_bits);
  const Bits exponent = field - bias + To::bias;
  const Bits dropped = std::min<Bits>(
      fraction_bits - To::fraction_bits + at_least<Bits>(1 - exponent, 0), sign_bit - 1);
  const auto shifted = [dropped](std::make_unsigned_t<Bits> what) {
    return static_cast<Bits>(what >> dropped);
  };
  const Bits rounded =
      shifted(significand + (Bits{1} << (dropped - 1)) - 1 + (shifted(significand) & 1));
  // The hidden bit, and any carry, spill into the exponent.
  const Bits magnitude = (at_least<Bits>(exponent - 1, 0) << To::fraction_bits) + rounded;
  overflow |= Overflow{magnitude >= To::infinity} & Overflow{size < infinity};
  const Bits largest = To::infinity - (mode.overflows_to_infinity ? 0 : 1);
  const Bits quiet_bit = Bits{size > infinity} << (To::fraction_bits - 1);
  const Bits special = -Bits{size >= infinity};  // a mask
  const Bits result =
      (std::min(magnitude, largest) & ~special) | (To::infinity & special) | quiet_bit;
  return static_cast<std::uint16_t>((bits >> sign_bit & 0x8000) | result);
}

template <class To, class From>
To to_float(From value, CastMode mode, Overflow& overflow) {
  const auto result = static_cast<To>(value);
  if constexpr (std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    To size = std::abs(result);
    if constexpr (sizeof(To) < sizeof(From)) {
      const Overflow overflows = Overflow{size > Limits::max()} &
                                 Overflow{std::abs(value) <= std::numeric_limits<From>::max()};
      overflow |= overflows;
      const To largest = mode.overflows_to_infinity ? Limits::infinity() : Limits::max();
      size = overflows != 0 ? largest : size;
    }
    return std::copysign(std::isnan(value) ? Limits::quiet_NaN() : size, result);
  }
  return result;
}

// A float must be whole.
template <class To, class From>
To saturated(From value, Overflow& overflow) {
  using Limits = std::numeric_limits<To>;
  Overflow below = 0;
  Overflow above = 0;
  Overflow outside = 0;
  if constexpr (std::is_floating_point_v<From>) {
    below = value < static_cast<From>(Limits::min());
    above = value >= static_cast<From>(To{1} << (Limits::digits - 1)) * 2;
    outside = std::isnan(value);
  } else {
    below = std::cmp_less(value, Limits::min());
    above = std::cmp_greater(value, Limits::max());
  }
  outside |= below | above;
  overflow |= outside;
  const auto within = static_cast<To>(outside != 0 ? 0 : value);
  return below != 0 ? Limits::min() : above != 0 ? Limits::max() : within;
}

template <class To, class From>
To wrapped(From value) {
  Overflow ignored = 0;
  if constexpr (std::is_integral_v<From>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_signed_v<To>) {
    return static_cast<To>(saturated<std::common_type_t<To, std::int32_t>>(value, ignored));
  } else if constexpr (sizeof(To) < 8) {
    // The low half, without the 64-bit conversions that vector instructions lack.
    const double within = value >= 0x1p64 ? -1 : value >= -0x1p63 ? value : 0;
    const double low = within - std::floor(within * 0x1p-32) * 0x1p32;
    return static_cast<To>(static_cast<std::int32_t>(low - 0x1p31) ^ INT32_MIN);
  } else {
    return value < 0 ? static_cast<To>(saturated<std::int64_t>(value, ignored))
                     : static_cast<To>(saturated<std::uint64_t>(value, ignored));
  }
}

// The source and the destination may be the same, so each block of results waits in between.
constexpr std::int64_t block_elements = 256;
using Block = std::array<std::byte, block_elements * sizeof(double)>;

template <class From, class Convert>
bool convert_each(const std::byte* __restrict source, std::byte* __restrict out, std::int64_t count,
                  const Convert& convert) {
  Overflow overflow = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, source + i * sizeof(From), sizeof(From));
    const auto result = convert(value, overflow);
    std::memcpy(out + i * sizeof(result), &result, sizeof(result));
  }
  return overflow != 0;
}

template <class From, class To>
NPUSIM_VECTOR_CLONES [[gnu::flatten]] bool narrow_all(const std::byte* source, std::byte* out,
                                                      std::int64_t count, CastMode mode) {
  const auto each = [&](const auto& convert) {
    return convert_each<From>(source, out, count, convert);
  };
  if constexpr (std::is_same_v<To, Bool>) {
    return each([](From value, Overflow&) -> std::uint8_t { return value != 0; });
  } else if constexpr (std::is_integral_v<To>) {
    const auto whole = [&](From value) {
      if constexpr (std::is_floating_point_v<From>) {
        value = mode.truncates ? std::trunc(value) : std::rint(value);
      }
      return value;
    };
    if (!mode.wraps) {
      return each([&](From value, Overflow& over) { return saturated<To>(whole(value), over); });
    }
    return each([&](From value, Overflow& over) {
      saturated<To>(whole(value), over);
      return wrapped<To>(whole(value));
    });
  } else if constexpr (std::is_floating_point_v<To>) {
    return each([mode](From value, Overflow& over) { return to_float<To>(value, mode, over); });
  } else if (mode.through_float32 || std::is_same_v<From, float>) {
    return each([mode](From value, Overflow& over) {
      return to_half<To>(to_float<float>(value, mode, over), mode, over);
    });
  } else {
    return each([mode](From value, Overflow& over) {
      return to_half<To>(to_sticky_double(value), mode, over);
    });
  }
}

template <class From>
NPUSIM_VECTOR_CLONES [[gnu::flatten]] void widen_all(const std::byte* source, std::byte* out,
                                                     std::int64_t count) {
  using Bits = std::conditional_t<sizeof(From) == 1, std::uint8_t, std::uint16_t>;
  convert_each<Bits>(source, out, count,
                     [](Bits bits, Overflow&) { return widen(std::bit_cast<From>(bits)); });
}

template <class From, class To>
bool convert_all(const std::byte* source, std::byte* destination, std::int64_t count,
                 CastMode mode) {
  bool overflow = false;
  Block wide;
  Block results;
  for (std::int64_t done = 0; done < count; done += block_elements) {
    const std::int64_t part = std::min(block_elements, count - done);
    const std::byte* values = source + done * sizeof(From);
    if constexpr (sizeof(From) < 4) {
      widen_all<From>(values, wide.data(), part);
      values = wide.data();
    }
    overflow |= narrow_all<decltype(widen(From{})), To>(values, results.data(), part, mode);
    std::copy_n(results.data(), part * sizeof(To), destination + done * sizeof(To));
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

float float16_to_float(std::uint16_t bits) { return float_of({bits}); }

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
