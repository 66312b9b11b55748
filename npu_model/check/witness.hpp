// What the checker remembers of an operation that touched memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string_view>

#include "npu_model/check/happens_before.hpp"

namespace npusim::check {

struct Witness {
  Position position;
  std::string_view name;
  std::source_location where;
  // Writes that may land in any order: atomic adds, and scalar writes of one value.
  bool adds = false;
  std::optional<std::uint64_t> value;

  bool commutes_with(const Witness& other) const {
    return (adds && other.adds) || (value && value == other.value);
  }
};

// The last operation to touch a 32-byte block, and the bytes that it touched.
struct Touch {
  std::uint32_t witness = 0;  // 0 is none
  std::uint32_t bytes = 0;

  void renew(std::uint32_t by, std::uint32_t mask) {
    bytes = (witness == by ? bytes : 0) | mask;
    witness = by;
  }
};

// Calls visit(block, mask of bytes) for each 32-byte block that the run lies in.
template <class Visit>
void for_each_block(std::uint64_t address, std::int64_t bytes, const Visit& visit) {
  for (const std::uint64_t end = address + bytes; address < end;) {
    const std::uint64_t offset = address % isa::block_bytes;
    const std::uint64_t part = std::min(end - address, isa::block_bytes - offset);
    visit(address / isa::block_bytes,
          static_cast<std::uint32_t>(((std::uint64_t{1} << part) - 1) << offset));
    address += part;
  }
}

}  // namespace npusim::check
