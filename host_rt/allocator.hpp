// Decides where tensors lie in device memory. A Runtime may be given the caller's own.
#pragma once

#include <cstdint>
#include <optional>

#include "base/units.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim {

inline constexpr std::int64_t allocation_alignment_bytes = 512;

// What a tensor of `bytes` is given: whole 32-byte blocks, and one to spare.
constexpr std::int64_t allocation_bytes(std::int64_t bytes) { return round_up(bytes, 32) + 32; }

// Tensors lie in this many bytes from abi::memory_base on. The runtime keeps the rest for rings
// and argument buffers.
std::int64_t tensor_memory_bytes(const Chip& chip);

class Allocator {
 public:
  virtual ~Allocator() = default;
  // A multiple of allocation_alignment_bytes, or nothing when memory has run out.
  virtual std::optional<DeviceAddress> allocate(std::int64_t bytes) = 0;
  virtual void release(DeviceAddress address) noexcept = 0;
};

}  // namespace npusim
