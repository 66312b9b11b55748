// Printing and assertions. An assertion that fails in a kernel is a fault.
#pragma once

#include <cstdio>

#include "npusim/tensors.h"

#define NPUSIM_ASSERT(condition, ...) \
  (__builtin_is_constant_evaluated()  \
       ? void()                       \
       : ::npusim::ascendc::assert_true(static_cast<bool>(condition), #condition))
#define ASSERT(...) NPUSIM_ASSERT(__VA_ARGS__)
#define ASCENDC_ASSERT(...) NPUSIM_ASSERT(__VA_ARGS__)
#define ascendc_assert(...) NPUSIM_ASSERT(__VA_ARGS__)
#undef assert
#define assert(...) NPUSIM_ASSERT(__VA_ARGS__)

namespace npusim::ascendc {

template <class T>
inline constexpr bool is_short_float = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

// C's printf knows no floats of 16 bits.
template <class... Values, class = std::enable_if_t<(is_short_float<Values> || ...)>>
NPUSIM_INLINE int printf(const char* format, Values... values) {
  return std::printf(
      format, static_cast<std::conditional_t<is_short_float<Values>, float, Values>>(values)...);
}

}  // namespace npusim::ascendc

using npusim::ascendc::printf;
#define PRINTF printf

namespace AscendC {

using ::printf;

NPUSIM_INLINE void Trap() { calls::trap(); }

template <class T>
NPUSIM_INLINE void DumpTensor(const LocalTensor<T>& tensor, std::uint32_t label,
                              std::uint32_t count) {
  calls::print_elements(tensor.GetPhyAddr(), calls::type_of<T>, count, label);
}
template <class T>
NPUSIM_INLINE void DumpTensor(const GlobalTensor<T>& tensor, std::uint32_t label,
                              std::uint32_t count) {
  calls::print_elements(tensor.address(), calls::type_of<T>, count, label);
}

}  // namespace AscendC
