#include "host_rt/internal/arguments.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/shape.hpp"

namespace npusim::host {
namespace {

constexpr std::int64_t slot_bytes = sizeof(DeviceAddress);

// Whatever follows stays aligned for a slot.
std::int64_t room_of(const InlineData& data) {
  return round_down(checked_add(data.room_bytes, slot_bytes - 1, "the argument size"), slot_bytes);
}

}  // namespace

ArgumentBuffer::ArgumentBuffer(std::span<const Slot> slots, ArgumentOrder order) {
  const std::int64_t all_slot_bytes = std::ssize(slots) * slot_bytes;
  std::int64_t total = all_slot_bytes;
  for (const Slot& slot : slots) {
    const auto* data = std::get_if<InlineData>(&slot);
    if (data != nullptr) total = checked_add(total, room_of(*data), "the argument size");
  }
  if (total > max_argument_bytes) {
    fail(ErrorCode::operator_invalid, "the arguments take {} bytes, and the limit is {}", total,
         max_argument_bytes);
  }
  bytes_.resize(static_cast<std::size_t>(total));
  const bool data_first = order == ArgumentOrder::data_first;
  first_slot_offset_ = data_first ? total - all_slot_bytes : 0;

  std::int64_t data_offset = data_first ? 0 : all_slot_bytes;
  for (const bool tiling : {true, false}) {
    std::int64_t slot_offset = first_slot_offset_;
    for (const Slot& slot : slots) {
      const auto* data = std::get_if<InlineData>(&slot);
      if (data == nullptr) {
        put(slot_offset, std::get<DeviceAddress>(slot));
      } else if (data->is_tiling == tiling) {
        put(data_offset, data->bytes);
        patches_.push_back({slot_offset, data_offset});
        data_offset += room_of(*data);
      }
      slot_offset += slot_bytes;
    }
  }
}

void ArgumentBuffer::patch(DeviceAddress base) {
  for (const Patch& entry : patches_) put(entry.slot_offset, base + entry.data_offset);
}

void ArgumentBuffer::put(std::int64_t offset, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, bytes_.begin() + offset);
}

void ArgumentBuffer::put(std::int64_t offset, DeviceAddress address) {
  put(offset, std::as_bytes(std::span(&address, 1)));
}

}  // namespace npusim::host
