// Lays out the argument buffer, which is all that a kernel sees of the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "base/units.hpp"

namespace npusim::host {

inline constexpr std::int64_t max_argument_bytes = 65535;
inline constexpr std::int64_t max_inline_input_bytes = 128;
inline constexpr std::int64_t inline_input_unit_bytes = 32;

// Data that travels inside the buffer, zero-padded to `room_bytes`.
struct InlineData {
  std::span<const std::byte> bytes;
  std::int64_t room_bytes = 0;
  bool is_tiling = false;  // it comes before the host inputs, although its slot comes after theirs
};

// An address, or data for the slot to point at.
using Slot = std::variant<DeviceAddress, InlineData>;

enum class ArgumentOrder : std::uint8_t { slots_first, data_first };

class ArgumentBuffer {
 public:
  struct Patch {
    std::int64_t slot_offset = 0;
    std::int64_t data_offset = 0;
    bool operator==(const Patch&) const = default;
  };

  // Throws if the buffer would be too large.
  ArgumentBuffer(std::span<const Slot> slots, ArgumentOrder order);

  // Points the slots of inline data at its place in the device's copy.
  void patch(DeviceAddress base);

  std::span<const std::byte> bytes() const { return bytes_; }
  std::int64_t first_slot_offset() const { return first_slot_offset_; }
  const std::vector<Patch>& patches() const { return patches_; }

 private:
  void put(std::int64_t offset, std::span<const std::byte> bytes);
  void put(std::int64_t offset, DeviceAddress address);

  std::vector<std::byte> bytes_;
  std::int64_t first_slot_offset_ = 0;
  std::vector<Patch> patches_;
};

}  // namespace npusim::host
