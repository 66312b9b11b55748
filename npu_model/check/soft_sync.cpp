#include "npu_model/check/soft_sync.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace npusim::check {

using isa::ByteRange;

// A write that found slots at zero.
struct Signal {
  struct Clearing {
    ByteRange range;
    std::shared_ptr<const Actor> actor;
    Position position;
  };

  Timestamp stamp;
  std::vector<ByteRange> zeros;
  // The writes that made them zero. A poll that may start before these may pass on an old value.
  std::vector<Clearing> clearings;

  bool found_zero(const ByteRange& range) const {
    return std::ranges::any_of(zeros, [&](const ByteRange& zero) { return zero.holds(range); });
  }
};

namespace {

constexpr std::int64_t slot_bytes = sizeof(std::uint32_t);
// Longer writes are data, and searching all that they replace would be slow.
constexpr std::int64_t max_signal_bytes = 4 * kib;

void add_zeros(ByteRange range, const Allocation& allocation, std::vector<ByteRange>& zeros) {
  const std::uint64_t begin = range.begin / slot_bytes * slot_bytes;
  const auto bytes = round_up(static_cast<std::int64_t>(range.end - begin), slot_bytes);
  if (!allocation.holds(DeviceAddress{begin}, bytes)) return;
  std::array<std::uint32_t, max_signal_bytes / slot_bytes + 1> slots;
  allocation.read(DeviceAddress{begin}, reinterpret_cast<std::byte*>(slots.data()), bytes);
  for (std::int64_t i = 0; i < bytes / slot_bytes; ++i) {
    if (slots[i] != 0) continue;
    const std::uint64_t slot = begin + i * slot_bytes;
    if (zeros.empty() || zeros.back().end < slot) zeros.push_back({slot});
    zeros.back().end = slot + slot_bytes;
  }
}

void add_clearings(ByteRange zeros, MemoryHistory& history, Signal& signal) {
  const auto add = [&](std::uint64_t begin, std::uint64_t end, const AccessRecord& write,
                       bool alone) {
    if (!alone || !write.signal || !write.signal->found_zero({begin, end})) {
      return signal.clearings.push_back({{begin, end}, write.actor, write.position});
    }
    // It wrote zero over zero.
    for (Signal::Clearing earlier : write.signal->clearings) {
      earlier.range = {std::max(earlier.range.begin, begin), std::min(earlier.range.end, end)};
      if (earlier.range.begin < earlier.range.end) signal.clearings.push_back(std::move(earlier));
    }
  };
  history.for_each_last_write(zeros.begin, zeros.end, add);
}

const AccessRecord* write_that_ends_poll(ByteRange slot, const Timestamp& stamp,
                                         MemoryHistory& history) {
  const AccessRecord* found = nullptr;
  // Seeing its own write tells the scalar unit that its earlier ones have landed too.
  const AccessRecord* own = nullptr;
  bool sole = true;
  const auto note = [&](std::uint64_t, std::uint64_t, const AccessRecord& write, bool alone) {
    if (write.actor == stamp.actor && alone) own = &write;
    if (stamp.covers(*write.actor, write.position)) return;
    sole = sole && alone && (found == nullptr || found->signal == write.signal);
    found = &write;
  };
  history.for_each_last_write(slot.begin, slot.end, note);
  if (found == nullptr) found = own;
  if (found == nullptr || !sole || !found->signal || !found->signal->found_zero(slot)) {
    return nullptr;
  }
  const auto precedes_poll = [&](const Signal::Clearing& clearing) {
    return !clearing.range.meets(slot) || stamp.covers(*clearing.actor, clearing.position);
  };
  return std::ranges::all_of(found->signal->clearings, precedes_poll) ? found : nullptr;
}

}  // namespace

std::shared_ptr<const Signal> signal_of(const isa::Access& write, const Timestamp& stamp,
                                        const Allocation& allocation, MemoryHistory& history) {
  if (write.total_bytes() > max_signal_bytes) return nullptr;
  Signal signal;
  for_each_range(write, [&](std::uint64_t begin, std::uint64_t end) {
    add_zeros({begin, end}, allocation, signal.zeros);
  });
  // Among other adders, it found a zero by chance.
  std::erase_if(signal.zeros, [&](const ByteRange& zeros) {
    return !history.last_writes_precede(zeros.begin, zeros.end, stamp);
  });
  if (signal.zeros.empty()) return nullptr;
  signal.stamp = stamp;
  for (const ByteRange& zeros : signal.zeros) add_clearings(zeros, history, signal);
  return std::make_shared<const Signal>(std::move(signal));
}

VectorClock learnt_by(const isa::PollSlots& poll, const Timestamp& stamp, MemoryHistory& history) {
  VectorClock learnt;
  for (std::int64_t i = 0; i < poll.count; ++i) {
    const std::uint64_t slot = raw(poll.first + i * poll.pitch_bytes);
    if (const AccessRecord* write =
            write_that_ends_poll({slot, slot + slot_bytes}, stamp, history)) {
      learnt.add(write->signal->stamp);
      if (!learnt.covers(*write->actor, write->position))
        learnt.add(*write->actor, write->position);
    }
  }
  return learnt;
}

}  // namespace npusim::check
