#include "npu_model/core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "base/convert.hpp"

namespace npusim {
namespace {

using isa::Arithmetic;

template <class T, class Function>
void combine(const std::byte* left, const std::byte* right, std::byte* out, std::int64_t count,
             const Function& function) {
  for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
    T a;
    T b;
    std::memcpy(&a, left + at, sizeof(T));
    std::memcpy(&b, right + at, sizeof(T));
    const auto result = static_cast<T>(function(a, b));
    std::memcpy(out + at, &result, sizeof(T));
  }
}

template <class T>
void apply(Arithmetic operation, const std::byte* left, const std::byte* right, std::byte* out,
           std::int64_t count) {
  // Unsigned arithmetic wraps, as the hardware's does.
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;
  const auto run = [&](const auto& function) { combine<T>(left, right, out, count, function); };
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>;
  constexpr unsigned width = 8 * sizeof(Bits);
  // The rules allow bit operations on int16 and int32 alone.
  const auto on_bits = [&](const auto& function) {
    if constexpr (std::is_integral_v<T>) run(function);
  };
  switch (operation) {
    case Arithmetic::add: return run([](Wide a, Wide b) { return a + b; });
    case Arithmetic::subtract: return run([](Wide a, Wide b) { return a - b; });
    case Arithmetic::multiply: return run([](Wide a, Wide b) { return a * b; });
    case Arithmetic::maximum: return run([](T a, T b) { return std::max(a, b); });
    case Arithmetic::minimum: return run([](T a, T b) { return std::min(a, b); });
    case Arithmetic::bit_and: return on_bits([](Bits a, Bits b) { return a & b; });
    case Arithmetic::bit_or: return on_bits([](Bits a, Bits b) { return a | b; });
    case Arithmetic::shift_left:
      return on_bits([](Bits a, Bits b) { return b < width ? std::uint32_t{a} << b : 0; });
    case Arithmetic::shift_right:
      return on_bits([](Bits a, Bits b) { return b < width ? std::uint32_t{a} >> b : 0; });
  }
}

// float32 has more than twice the precision of either type, so rounding twice does no harm.
void apply_as_float(Arithmetic operation, DType dtype, const std::byte* left,
                    const std::byte* right, std::byte* out, std::int64_t count) {
  constexpr std::int64_t batch = 128;
  std::array<std::byte, batch * sizeof(float)> a;
  std::array<std::byte, batch * sizeof(float)> b;
  for (std::int64_t done = 0; done < count; done += batch) {
    const std::int64_t part = std::min(batch, count - done);
    convert_elements(dtype, DType::float32, left + 2 * done, a.data(), part);
    convert_elements(dtype, DType::float32, right + 2 * done, b.data(), part);
    apply<float>(operation, a.data(), b.data(), a.data(), part);
    convert_elements(DType::float32, dtype, a.data(), out + 2 * done, part);
  }
}

}  // namespace

void apply_arithmetic(Arithmetic operation, DType dtype, const std::byte* left,
                      const std::byte* right, std::byte* out, std::int64_t count) {
  switch (dtype) {
    case DType::int8: return apply<std::int8_t>(operation, left, right, out, count);
    case DType::int16: return apply<std::int16_t>(operation, left, right, out, count);
    case DType::int32: return apply<std::int32_t>(operation, left, right, out, count);
    case DType::float32: return apply<float>(operation, left, right, out, count);
    default: return apply_as_float(operation, dtype, left, right, out, count);
  }
}

}  // namespace npusim
