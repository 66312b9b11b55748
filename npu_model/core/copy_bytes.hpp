// A memmove for the short pieces that vector instructions move.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

using DataBlock = std::array<std::byte, isa::block_bytes>;

// Sizes that the compiler knows become single moves.
inline void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  switch (bytes) {
    case isa::block_bytes: {
      DataBlock block;
      std::memcpy(block.data(), from, isa::block_bytes);
      std::memcpy(to, block.data(), isa::block_bytes);
      break;
    }
    case 1: *to = *from; break;
    case 2: std::memmove(to, from, 2); break;
    case 4: std::memmove(to, from, 4); break;
    default: std::memmove(to, from, bytes);
  }
}

}  // namespace npusim
