#include "npu_model/core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <type_traits>

#include "base/convert.hpp"
#include "npu_model/isa/lane_fields.hpp"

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
    case Arithmetic::maximum:
      return run([](T a, T b) { return std::isnan(b) ? b : std::max(a, b); });
    case Arithmetic::minimum:
      return run([](T a, T b) { return std::isnan(b) ? b : std::min(a, b); });
    case Arithmetic::divide:
      if constexpr (std::is_floating_point_v<T>) run(std::divides<T>());
      return;
    case Arithmetic::bit_and: return on_bits([](Bits a, Bits b) { return a & b; });
    case Arithmetic::bit_or: return on_bits([](Bits a, Bits b) { return a | b; });
    case Arithmetic::shift_left:
      return on_bits([](Bits a, Bits b) { return b < width ? std::uint32_t{a} << b : 0; });
    case Arithmetic::shift_right:
      return on_bits([](Bits a, Bits b) { return b < width ? std::uint32_t{a} >> b : 0; });
    case Arithmetic::shift_right_signed:
      return on_bits([](Bits a, Bits b) {
        return static_cast<std::make_signed_t<Bits>>(a) >> std::min<unsigned>(b, width - 1);
      });
    case Arithmetic::leaky_relu: return run([](T a, T b) { return a < 0 ? a * b : a; });
  }
}

constexpr std::int64_t float_batch = 128;
using FloatBatch = std::array<std::byte, float_batch * sizeof(float)>;

// float32 has more than twice the precision of either type, so rounding twice does no harm.
void apply_as_float(Arithmetic operation, DType dtype, const std::byte* left,
                    const std::byte* right, std::byte* out, std::int64_t count, CastMode mode) {
  FloatBatch a;
  FloatBatch b;
  for (std::int64_t done = 0; done < count; done += float_batch) {
    const std::int64_t part = std::min(float_batch, count - done);
    convert_elements(dtype, DType::float32, left + 2 * done, a.data(), part);
    convert_elements(dtype, DType::float32, right + 2 * done, b.data(), part);
    apply<float>(operation, a.data(), b.data(), a.data(), part);
    convert_elements(DType::float32, dtype, a.data(), out + 2 * done, part, mode);
  }
}

float evaluate(isa::UnaryFunction function, float x) {
  switch (function) {
    case isa::UnaryFunction::absolute: return std::abs(x);
    case isa::UnaryFunction::exponential: return std::exp(x);
    case isa::UnaryFunction::logarithm: return std::log(x);
    case isa::UnaryFunction::square_root: return std::sqrt(x);
    case isa::UnaryFunction::reciprocal: return 1 / x;
    case isa::UnaryFunction::reciprocal_square_root: return 1 / std::sqrt(x);
    case isa::UnaryFunction::bit_not: return -1 - x;
  }
  return x;
}

template <class T>
T whole(T value, isa::Rounding rounding) {
  switch (rounding) {
    case isa::Rounding::nearest_even: return std::rint(value);
    case isa::Rounding::down: return std::floor(value);
    case isa::Rounding::up: return std::ceil(value);
    case isa::Rounding::nearest_away: return std::round(value);
    case isa::Rounding::toward_zero: return std::trunc(value);
    case isa::Rounding::odd: break;
  }
  return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
}

// A number that the new type holds exactly, unless it is out of range.
template <class T>
double rounded(T value, const isa::Cast& cast) {
  const isa::Rounding rounding = cast.rounding.value_or(isa::Rounding::nearest_even);
  if (!is_float(cast.to) || cast.to == cast.from) return whole(value, rounding);
  if (value == 0 || !std::isfinite(value) || cast.to == DType::float64) return value;
  const int fraction_bits = cast.to == DType::float32 ? 23 : cast.to == DType::float16 ? 10 : 7;
  const int least_exponent = cast.to == DType::float16 ? -14 : -126;
  const int last_bit = std::max(std::ilogb(value), least_exponent) - fraction_bits;
  return std::scalbn(whole(std::scalbn(value, -last_bit), rounding), last_bit);
}

double cast_source(const isa::Cast& cast, const std::byte* ub, std::int64_t bit) {
  const std::byte* from = ub + bit / 8;
  if (cast.from == DType::int64) {
    std::int64_t wide = 0;
    std::memcpy(&wide, from, sizeof(wide));
    return rounded(static_cast<long double>(wide) * cast.scale, cast);
  }
  if (cast.int8_is_int4 && cast.from == DType::int8) {
    return static_cast<std::int8_t>(*from << (4 - bit % 8)) >> 4;
  }
  double value = 0;
  convert_elements(cast.from, DType::float64, from, reinterpret_cast<std::byte*>(&value), 1);
  return rounded(value * cast.scale, cast);
}

bool put_int4(double value, std::byte* ub, std::int64_t bit) {
  const double held = std::isnan(value) ? 0 : std::clamp(value, -8.0, 7.0);
  const std::byte half = std::byte{0xf} << bit % 8;
  ub[bit / 8] =
      (ub[bit / 8] & ~half) | (static_cast<std::byte>(static_cast<int>(held)) << bit % 8 & half);
  return held != value;
}

template <class T>
bool relates(isa::Relation relation, T a, T b) {
  switch (relation) {
    case isa::Relation::less: return a < b;
    case isa::Relation::greater: return a > b;
    case isa::Relation::equal: return a == b;
    case isa::Relation::less_equal: return a <= b;
    case isa::Relation::greater_equal: return a >= b;
    case isa::Relation::not_equal: return a != b;
  }
  return false;
}

template <class T>
void relate_as(DType held, isa::Relation relation, DType dtype, const std::byte* left,
               const std::byte* right, std::byte* out, std::int64_t count) {
  std::array<T, 8> a;
  std::array<T, 8> b;
  for (std::int64_t done = 0; done < count; done += 8) {
    const std::int64_t offset = done * element_bytes(dtype);
    convert_elements(dtype, held, left + offset, reinterpret_cast<std::byte*>(a.data()), 8);
    convert_elements(dtype, held, right + offset, reinterpret_cast<std::byte*>(b.data()), 8);
    unsigned bits = 0;
    for (unsigned i = 0; i < 8; ++i) bits |= (relates(relation, a[i], b[i]) ? 1U : 0U) << i;
    out[done / 8] = static_cast<std::byte>(bits);
  }
}

}  // namespace

void apply_arithmetic(Arithmetic operation, DType dtype, const std::byte* left,
                      const std::byte* right, std::byte* out, std::int64_t count,
                      bool overflows_to_infinity) {
  switch (dtype) {
    case DType::int8: return apply<std::int8_t>(operation, left, right, out, count);
    case DType::int16: return apply<std::int16_t>(operation, left, right, out, count);
    case DType::int32: return apply<std::int32_t>(operation, left, right, out, count);
    case DType::float32: return apply<float>(operation, left, right, out, count);
    default:
      return apply_as_float(operation, dtype, left, right, out, count,
                            {.overflows_to_infinity = overflows_to_infinity});
  }
}

void apply_function(isa::UnaryFunction function, DType dtype, const std::byte* in, std::byte* out,
                    std::int64_t count, bool overflows_to_infinity) {
  std::array<float, float_batch> batch;
  auto* bytes = reinterpret_cast<std::byte*>(batch.data());
  for (std::int64_t done = 0; done < count; done += float_batch) {
    const std::int64_t part = std::min(float_batch, count - done);
    convert_elements(dtype, DType::float32, in + done * element_bytes(dtype), bytes, part);
    for (std::int64_t i = 0; i < part; ++i) batch[i] = evaluate(function, batch[i]);
    convert_elements(DType::float32, dtype, bytes, out + done * element_bytes(dtype), part,
                     {.overflows_to_infinity = overflows_to_infinity});
  }
}

bool apply_cast(const isa::Cast& cast, std::byte* ub, std::int64_t src_bit, std::int64_t dst_bit,
                std::int64_t count) {
  const bool plain =
      !cast.rounding || (cast.rounding == isa::Rounding::nearest_even && cast.from != cast.to);
  if (plain && cast.scale == 1 && !cast.int8_is_int4) {
    return convert_elements(cast.from, cast.to, ub + src_bit / 8, ub + dst_bit / 8, count,
                            cast.mode);
  }
  const isa::LaneFields fields = fields_of(cast);
  const std::int64_t dst_bits = fields.dst().element_bits;
  bool overflow = false;
  for (std::int64_t i = 0; i < count; ++i, dst_bit += dst_bits) {
    const double value = cast_source(cast, ub, src_bit + i * fields.sources()[0].element_bits);
    overflow |= dst_bits == 4 ? put_int4(value, ub, dst_bit)
                              : convert_elements(DType::float64, cast.to,
                                                 reinterpret_cast<const std::byte*>(&value),
                                                 ub + dst_bit / 8, 1, cast.mode);
  }
  return overflow;
}

void apply_relation(isa::Relation relation, DType dtype, const std::byte* left,
                    const std::byte* right, std::byte* out, std::int64_t count) {
  if (dtype == DType::int32) {
    return relate_as<std::int32_t>(dtype, relation, dtype, left, right, out, count);
  }
  relate_as<float>(DType::float32, relation, dtype, left, right, out, count);
}

}  // namespace npusim
