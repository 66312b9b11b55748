// What a tensor holds after some of it was written: an earlier array, and the pages that differ.
#pragma once

#include <array>
#include <unordered_map>

#include "npu_model/device_memory.hpp"
#include "testbench/reference/elements.hpp"
#include "testbench/reference/footprint.hpp"

namespace npusim::reference {

class Patched final : public Array {
 public:
  // Without an earlier array, the rest is poison.
  Patched(DType dtype, ArrayPtr earlier) : Array(dtype), earlier_(std::move(earlier)) {}

  // Takes the pages of the allocation that have been written.
  void take_pages(const DeviceMemory& memory, DeviceAddress address);
  // In those that it took last, sets the footprint's elements to those of `source` at their places.
  void replace(const Footprint& footprint, const Elements& source);

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override;
  void gather(std::int64_t base, const Pattern& pattern, std::int64_t first, std::int64_t count,
              std::byte* out) const override;

 private:
  static constexpr std::int64_t page_bytes = DeviceMemory::page_bytes;

  ArrayPtr earlier_;
  std::unordered_map<std::int64_t, std::array<std::byte, page_bytes>> pages_;  // by number
  Dims last_taken_;
};

}  // namespace npusim::reference
