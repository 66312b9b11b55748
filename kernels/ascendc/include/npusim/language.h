// What the vendor's compiler has built in. npusim-cc itself deals with __global__, __aicore__ and
// <<<>>>.
#pragma once

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "npusim/calls.h"

#ifndef __aicore__
#define __aicore__
#endif
#define __vector__
#define __mix__(cubes, vectors)
#define __schedmode__(mode)
#define __host__
#define __inout_pipe__(...)
#define __gm__
#define __ubuf__
#define __local_mem__
#define GM_ADDR uint8_t*
#define likely(condition) (__builtin_expect(!!(condition), 1))
#define unlikely(condition) (__builtin_expect(!!(condition), 0))

// The API's wrappers vanish into the kernel, and add no basic block to those that it pays for.
#define NPUSIM_INLINE [[gnu::always_inline]] inline

#ifdef __aarch64__
using half = __fp16;
#else
using half = _Float16;
#endif

class bfloat16_t {
 public:
  bfloat16_t() = default;
  template <class T, class = decltype(static_cast<float>(std::declval<T>()))>
  NPUSIM_INLINE constexpr bfloat16_t(T value) : bits_(nearest(static_cast<float>(value))) {}

  NPUSIM_INLINE constexpr operator float() const {
    return __builtin_bit_cast(float, std::uint32_t{bits_} << 16);
  }

 private:
  NPUSIM_INLINE static constexpr std::uint16_t nearest(float value) {
    const auto bits = __builtin_bit_cast(std::uint32_t, value);
    const std::uint32_t is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (bits + (1 - is_nan) * (0x7fff + (bits >> 16 & 1))) >> 16 | is_nan << 6;
  }

  std::uint16_t bits_;
};

struct int4b_t {
  std::uint8_t two;
};

extern "C" {
extern const std::int64_t block_idx __asm__("npusim_block_index");
extern const std::int64_t block_num __asm__("npusim_block_count");
}

enum pipe_t { PIPE_S, PIPE_MTE2, PIPE_V, PIPE_MTE3, PIPE_ALL = 7 };
enum event_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};

enum KernelMetaType : std::uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
};
#define KERNEL_TASK_TYPE_DEFAULT(type)                                           \
  static_assert(type == KERNEL_TYPE_AIV_ONLY || type == KERNEL_TYPE_MIX_AIV_1_0, \
                "npusim lacks the cube cores of Ascend C")
#define KERNEL_TASK_TYPE(key, type) KERNEL_TASK_TYPE_DEFAULT(type)

namespace AscendC {
inline constexpr std::int32_t MIX = 0;
inline constexpr std::int32_t AIC = 1;
inline constexpr std::int32_t AIV = 2;
}  // namespace AscendC
inline constexpr std::int32_t g_coreType = AscendC::AIV;
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

// The empty packs make these lose against any other function of the name, such as std::min.
namespace npusim::builtins {

template <class... None>
NPUSIM_INLINE std::int64_t get_block_idx(None... /*none*/) {
  return block_idx;
}
template <class... None>
NPUSIM_INLINE std::int64_t get_block_num(None... /*none*/) {
  return block_num;
}
template <class A, class B, class... None>
NPUSIM_INLINE constexpr std::common_type_t<A, B> min(A a, B b, None... /*none*/) {
  using Both = std::common_type_t<A, B>;
  return static_cast<Both>(b) < static_cast<Both>(a) ? b : a;
}
template <class A, class B, class... None>
NPUSIM_INLINE constexpr std::common_type_t<A, B> max(A a, B b, None... /*none*/) {
  using Both = std::common_type_t<A, B>;
  return static_cast<Both>(a) < static_cast<Both>(b) ? b : a;
}
template <class T, class... None>
NPUSIM_INLINE auto sqrt(T value, None... /*none*/) -> decltype(value * 1) {
  return __builtin_sqrt(static_cast<double>(value));
}
template <class T, class... None>
NPUSIM_INLINE constexpr auto abs(T value, None... /*none*/) -> decltype(value * 1) {
  return value < 0 ? -value : value;
}

}  // namespace npusim::builtins
using namespace npusim::builtins;

namespace npusim::ascendc {

// Keeps a parameter out of the deduction of T.
template <class T>
using Same = std::enable_if_t<true, T>;

template <class T>
inline constexpr std::uint64_t element_bits = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

template <class T>
NPUSIM_INLINE constexpr std::uint64_t bytes_of(std::uint64_t elements) {
  return element_bits<T> == 4 ? elements / 2 : elements * sizeof(T);
}

template <class T>
inline constexpr Type type_of = [] {
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_same_v<T, float>) return Type::float32;
  if (std::is_same_v<T, half>) return Type::float16;
  if (std::is_same_v<T, bfloat16_t>) return Type::bfloat16;
  if (std::is_same_v<T, int4b_t>) return Type::int4;
  if (sizeof(T) == 1) return is_signed ? Type::int8 : Type::uint8;
  if (sizeof(T) == 2) return is_signed ? Type::int16 : Type::uint16;
  if (sizeof(T) == 4) return is_signed ? Type::int32 : Type::uint32;
  return is_signed ? Type::int64 : Type::uint64;
}();

// mempcpy vanishes, where npusim-cc would make memcpy a call.
template <class T>
NPUSIM_INLINE std::uint64_t bits_of(T value) {
  static_assert(sizeof(T) <= 8, "npusim lacks elements of more than 8 bytes");
  std::uint64_t bits = 0;
  __builtin_mempcpy(&bits, static_cast<const void*>(&value), sizeof(T));
  return bits;
}

template <class T>
NPUSIM_INLINE std::remove_const_t<T> from_bits(std::uint64_t bits) {
  std::remove_const_t<T> value;
  __builtin_mempcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// What `kernel<<<blocks, unused, stream>>>` becomes. `call` calls the kernel with its arguments.
template <class Call, class Unused = int>
auto launcher(const char* name, bool auto_sync, Call call, std::uint64_t blocks,
              Unused /*unused*/ = 0, void* stream = nullptr) {
  return [=](auto... arguments) {
    auto whole = [call, arguments...]() mutable { call(arguments...); };
    using Whole = decltype(whole);
    static_assert(std::is_trivially_destructible_v<Whole>, "a kernel takes only plain data");
    const auto entry = [](void* copy) { (*static_cast<Whole*>(copy))(); };
    return launch_kernel({name, entry, &whole, sizeof(whole), blocks, stream, auto_sync});
  };
}

template <class Function, std::size_t Index>
struct Parameter;
template <class First, class... Rest, std::size_t Index>
struct Parameter<void (*)(First, Rest...), Index> : Parameter<void (*)(Rest...), Index - 1> {};
template <class First, class... Rest>
struct Parameter<void (*)(First, Rest...), 0> {
  using Type = std::decay_t<First>;
};
template <class Function, std::size_t Index>
using ParameterOf = typename Parameter<Function, Index>::Type;

// aclrtlaunch_NAME takes a struct by its address.
template <class T>
using Passed = std::conditional_t<std::is_class_v<T>, T*, T>;
template <class T>
T passed(Passed<T> argument) {
  if constexpr (std::is_same_v<Passed<T>, T>) {
    return argument;
  } else {
    return *argument;
  }
}

}  // namespace npusim::ascendc
