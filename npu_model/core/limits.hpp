// Checks on an instruction's operands. Each throws, naming the limit that is broken.
#pragma once

#include <bit>
#include <string_view>

#include "base/error.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim::limits {

inline constexpr std::int64_t max_stride = 65535;

inline void within(std::string_view what, std::int64_t value, std::int64_t least,
                   std::int64_t most) {
  if (value < least || value > most) {
    fail("{} is {}, and must be from {} to {}", what, value, least, most);
  }
}

inline void aligned(std::string_view what, std::uint64_t value,
                    std::uint64_t unit = isa::block_bytes) {
  if ((value & (unit - 1)) != 0) fail("{} is {:#x}, not a multiple of {} bytes", what, value, unit);
}

inline void element_size(std::int64_t bytes, std::int64_t least, std::int64_t most) {
  within("the element size", bytes, least, most);
  if (!std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
    fail("the element size is {}, not a power of two", bytes);
  }
}

}  // namespace npusim::limits
