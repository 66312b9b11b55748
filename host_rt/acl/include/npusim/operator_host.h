// All that the host code of an operator project uses. The vendor's headers lead here.
#pragma once

// Projects count on the vendor's headers to bring these.
#include <cassert>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "npusim/tiling_data.h"

#define OP_LOGE(who, ...) (std::fprintf(stderr, __VA_ARGS__), void(std::fputc('\n', stderr)))
#define OP_LOGW(...) void()
#define OP_LOGI(...) void()
#define OP_LOGD(...) void()
#define OP_CHECK_IF(is_bad, log, action) \
  do {                                   \
    if (is_bad) {                        \
      log;                               \
      action;                            \
    }                                    \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ge::GRAPH_FAILED)

// The tilings of the library operators would be here.
namespace AscendC {}

using errno_t = int;
inline constexpr errno_t EOK = 0;
inline errno_t memset_s(void* to, std::size_t capacity, int value, std::size_t bytes) {
  if (to == nullptr || bytes > capacity) return ERANGE;
  std::memset(to, value, bytes);
  return EOK;
}
inline errno_t memcpy_s(void* to, std::size_t capacity, const void* from, std::size_t bytes) {
  if (to == nullptr || from == nullptr || bytes > capacity) return ERANGE;
  std::memcpy(to, from, bytes);
  return EOK;
}

namespace Ops::Base {

template <class T>
T FloorDiv(T a, T b) {
  return b == 0 ? a : a / b;
}
template <class T>
T CeilDiv(T a, T b) {
  return b == 0 ? a : (a + b - 1) / b;
}
template <class T>
T FloorAlign(T a, T b) {
  return FloorDiv(a, b) * b;
}
template <class T>
T CeilAlign(T a, T b) {
  return CeilDiv(a, b) * b;
}

}  // namespace Ops::Base
