// The lanes of a vector instruction, as segments of bytes that recur in blocks and repeats.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/units.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim::isa {

// `bytes` from `offset_bytes` on, in each of these blocks of each of these repeats.
struct LaneSegment {
  std::int64_t first_repeat = 0;
  std::int64_t repeats = 0;
  std::int64_t first_block = 0;
  std::int64_t blocks = 1;
  std::int64_t offset_bytes = 0;
  std::int64_t bytes = block_bytes;

  std::int64_t address(const Operand& operand, std::int64_t repeat = 0,
                       std::int64_t block = 0) const {
    const std::int64_t block_index = (first_repeat + repeat) * operand.repeat_stride +
                                     (first_block + block) * operand.block_stride;
    return operand.address + block_index * block_bytes + offset_bytes;
  }
};

inline std::int64_t repeats_of(const Lanes& lanes, std::int64_t element_bytes) {
  return lanes.count > 0 ? ceil_div(lanes.count * element_bytes, repeat_bytes) : lanes.repeats;
}

// The first lane from `lane` on whose bit has this value, or `end`.
inline std::int64_t find_lane(const Lanes& lanes, std::int64_t lane, std::int64_t end, bool value) {
  for (; lane < end; lane = round_up(lane + 1, 64)) {
    const std::uint64_t word = value ? lanes.mask[lane / 64] : ~lanes.mask[lane / 64];
    if (const std::uint64_t rest = word >> lane % 64) {
      return std::min(end, lane + std::countr_zero(rest));
    }
  }
  return end;
}

template <class Visit>
void for_each_lane_segment(const Lanes& lanes, std::int64_t element_bytes, const Visit& visit) {
  const auto visit_bytes = [&](std::int64_t first_repeat, std::int64_t repeats, std::int64_t from,
                               std::int64_t to) {
    while (repeats > 0 && from < to) {
      const std::int64_t offset = from % block_bytes;
      const std::int64_t bytes = std::min(to - from, block_bytes - offset);
      const std::int64_t blocks = bytes == block_bytes ? (to - from) / block_bytes : 1;
      visit(LaneSegment{first_repeat, repeats, from / block_bytes, blocks, offset, bytes});
      from += blocks * bytes;
    }
  };
  if (lanes.count > 0) {
    const std::int64_t bytes = lanes.count * element_bytes;
    visit_bytes(0, bytes / repeat_bytes, 0, repeat_bytes);
    visit_bytes(bytes / repeat_bytes, 1, 0, bytes % repeat_bytes);
    return;
  }
  const std::int64_t end = repeat_bytes / element_bytes;
  for (std::int64_t from = find_lane(lanes, 0, end, true); from < end;) {
    const std::int64_t to = find_lane(lanes, from, end, false);
    visit_bytes(0, lanes.repeats, from * element_bytes, to * element_bytes);
    from = find_lane(lanes, to, end, true);
  }
}

// Calls visit(at, bytes) for each segment in each block, where at(operand) is its address there.
template <std::size_t Sources, class Visit>
void for_each_enabled(const LaneOperands<Sources>& operands, const Visit& visit) {
  for_each_lane_segment(operands.lanes, operands.element_bytes, [&](const LaneSegment segment) {
    for (std::int64_t repeat = 0; repeat < segment.repeats; ++repeat) {
      for (std::int64_t block = 0; block < segment.blocks; ++block) {
        visit([&](const Operand& operand) { return segment.address(operand, repeat, block); },
              segment.bytes);
      }
    }
  });
}

}  // namespace npusim::isa
