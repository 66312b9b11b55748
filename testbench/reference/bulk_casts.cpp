// The Cast operator on many elements, without branches, so that the compiler makes vector code.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/vector_clones.hpp"
#include "testbench/reference/numbers.hpp"

namespace npusim::reference {
namespace {

constexpr std::int64_t block_elements = 256;

template <class From, class Function>
void map_elements(const std::byte* __restrict in, std::byte* __restrict out, std::int64_t count,
                  const Function& function) {
  for (std::int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, in + i * sizeof value, sizeof value);
    const auto result = function(value);
    std::memcpy(out + i * sizeof result, &result, sizeof result);
  }
}

float from_float16(std::uint16_t bits) {
  const std::int32_t rest = bits & 0x7fff;
  const std::int32_t rebiased = (rest << 13) + ((rest >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
  const float size =
      rest < 0x400 ? static_cast<float>(rest) * 0x1p-24F : std::bit_cast<float>(rebiased);
  return std::copysign(size, bits > 0x7fff ? -1.0F : 1.0F);
}

template <class Real, class From>
Real as_real(From value, bool saturates) {
  const auto result = static_cast<Real>(value);
  if constexpr (std::is_integral_v<From>) {
    return result;
  } else {
    using Limits = std::numeric_limits<Real>;
    const bool clamped = saturates & (std::abs(value) <= std::numeric_limits<From>::max());
    const Real size = std::min(std::abs(result), clamped ? Limits::max() : Limits::infinity());
    return std::copysign(std::isnan(value) ? Limits::quiet_NaN() : size, result);
  }
}

// The compiler would turn a plain choice into a branch, to skip the work for the other side.
std::int32_t either(bool first, std::int32_t a, std::int32_t b) {
  return b ^ ((a ^ b) & -static_cast<std::int32_t>(first));
}

// `rounded` is right for finite values that do not overflow.
std::uint16_t finish_half(float value, std::int32_t rounded, std::int32_t infinity,
                          std::int32_t quiet_bit, bool saturates) {
  const auto bits = std::bit_cast<std::int32_t>(value);
  const std::int32_t size = bits & 0x7fffffff;
  const std::int32_t finite = std::min(rounded, infinity - static_cast<std::int32_t>(saturates));
  const std::int32_t special = infinity | either(size > 0x7f800000, quiet_bit, 0);
  return static_cast<std::uint16_t>(either(size < 0x7f800000, finite, special) |
                                    (bits >> 16 & 0x8000));
}

std::int32_t without_low_bits(float size, int count) {
  const auto bits = std::bit_cast<std::uint32_t>(size);
  return static_cast<std::int32_t>((bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count);
}

std::uint16_t as_bfloat16(float value, bool saturates) {
  return finish_half(value, without_low_bits(std::abs(value), 16), 0x7f80, 0x40, saturates);
}

std::uint16_t as_float16(float value, bool saturates) {
  const float size = std::abs(value);
  // The last bit of a float from 0.5 up weighs as much as that of a subnormal float16.
  const std::int32_t subnormal = std::bit_cast<std::int32_t>(size + 0.5F) - 0x3f000000;
  const std::int32_t normal = without_low_bits(size, 13) - ((127 - 15) << 10);
  return finish_half(value, either(size < 0x1p-14F, subnormal, normal), 0x7c00, 0x200, saturates);
}

template <class Whole, class Real>
Whole truncated(Real value) {
  using Limits = std::numeric_limits<Whole>;
  const auto beyond = static_cast<Real>(Whole{1} << (Limits::digits - 1)) * 2;
  const auto within = static_cast<Whole>(std::abs(value) < beyond ? value : 0);
  return value >= beyond ? Limits::max() : value <= -beyond ? Limits::min() : within;
}

template <class Integer, class From>
Integer as_integer(From value) {
  if constexpr (std::is_integral_v<From>) {
    return static_cast<Integer>(value);
  } else if constexpr (std::is_signed_v<Integer>) {
    return static_cast<Integer>(truncated<std::common_type_t<Integer, std::int32_t>>(value));
  } else if constexpr (sizeof(Integer) < 8) {
    // Vector instructions convert only to 32 bits, so whole multiples of 2^32 go first.
    const double whole = std::abs(value) < 0x1p64 ? std::trunc(value) : 0;
    const double rest = whole - std::floor(whole * 0x1p-32 + 0.5) * 0x1p32;
    const auto low = static_cast<std::int32_t>(rest);
    return static_cast<Integer>(either(value >= 0x1p64, -1, either(value < -0x1p63, 0, low)));
  } else {
    return value < 0 ? static_cast<Integer>(truncated<std::int64_t>(value))
                     : static_cast<Integer>(truncated<std::uint64_t>(value));
  }
}

template <class From>
NPUSIM_VECTOR_CLONES [[gnu::flatten]] void cast_from(const std::byte* in, DType to, std::byte* out,
                                                     std::int64_t count, bool saturates) {
  const auto map = [&](const auto& function) { map_elements<From>(in, out, count, function); };
  const auto single = [saturates](From value) { return as_real<float>(value, saturates); };
  const auto integers = [&]<class Integer>(Integer /*type*/) {
    map([](From value) { return as_integer<Integer>(value); });
  };
  switch (to) {
    case DType::boolean: return map([](From value) -> std::uint8_t { return value != 0; });
    case DType::int8: return integers(std::int8_t{});
    case DType::uint8: return integers(std::uint8_t{});
    case DType::int16: return integers(std::int16_t{});
    case DType::uint16: return integers(std::uint16_t{});
    case DType::int32: return integers(std::int32_t{});
    case DType::uint32: return integers(std::uint32_t{});
    case DType::int64: return integers(std::int64_t{});
    case DType::uint64: return integers(std::uint64_t{});
    case DType::float16:
      return map([=](From value) { return as_float16(single(value), saturates); });
    case DType::bfloat16:
      return map([=](From value) { return as_bfloat16(single(value), saturates); });
    case DType::float32: return map(single);
    default: return map([=](From value) { return as_real<double>(value, saturates); });
  }
}

// Narrow types first become one that holds them exactly.
NPUSIM_VECTOR_CLONES [[gnu::flatten]] void widen_block(DType from, const std::byte* in,
                                                       std::byte* out, std::int64_t count) {
  const auto same = [](std::int32_t value) { return value; };
  switch (from) {
    case DType::boolean:
      return map_elements<std::uint8_t>(in, out, count, [](int byte) { return byte != 0 ? 1 : 0; });
    case DType::int8: return map_elements<std::int8_t>(in, out, count, same);
    case DType::uint8: return map_elements<std::uint8_t>(in, out, count, same);
    case DType::int16: return map_elements<std::int16_t>(in, out, count, same);
    case DType::uint16: return map_elements<std::uint16_t>(in, out, count, same);
    case DType::float16:
      return map_elements<std::uint16_t>(in, out, count,
                                         [](auto bits) { return from_float16(bits); });
    default:
      return map_elements<std::uint16_t>(in, out, count,
                                         [](std::uint32_t top) { return top << 16; });
  }
}

}  // namespace

void cast_elements(DType from, const std::byte* source, DType to, std::byte* destination,
                   std::int64_t count, FloatOverflow overflow) {
  if (count == 1) return cast_element(from, source, to, destination, overflow);
  const bool saturates = overflow == FloatOverflow::largest;
  switch (from) {
    case DType::int32: return cast_from<std::int32_t>(source, to, destination, count, saturates);
    case DType::uint32: return cast_from<std::uint32_t>(source, to, destination, count, saturates);
    case DType::int64: return cast_from<std::int64_t>(source, to, destination, count, saturates);
    case DType::uint64: return cast_from<std::uint64_t>(source, to, destination, count, saturates);
    case DType::float32: return cast_from<float>(source, to, destination, count, saturates);
    case DType::float64: return cast_from<double>(source, to, destination, count, saturates);
    default: break;
  }
  std::array<std::byte, 4 * block_elements> wide;
  for (std::int64_t done = 0; done < count; done += block_elements) {
    const std::int64_t part = std::min(block_elements, count - done);
    widen_block(from, source + done * element_bytes(from), wide.data(), part);
    cast_elements(is_float(from) ? DType::float32 : DType::int32, wide.data(), to,
                  destination + done * element_bytes(to), part, overflow);
  }
}

}  // namespace npusim::reference
