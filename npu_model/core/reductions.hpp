// What a Reduce does to the unified buffer.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstring>

#include "npu_model/isa/lane_segments.hpp"

namespace npusim {

// A copy of one group's lanes, of which only those that are `enabled` were read.
struct LaneGroup {
  std::byte* elements = nullptr;
  std::int64_t lanes = 0;
  std::bitset<128> enabled;
  std::byte* result = nullptr;  // in the buffer
};

// Calls visit(group) for each group that has an enabled lane.
template <class Visit>
void for_each_group(const isa::Reduce& reduce, std::byte* ub, const Visit& visit) {
  const std::int64_t size = element_bytes(reduce.dtype);
  const std::int64_t lanes = reduce.group_bytes() / size;
  const auto first_lanes = [](std::int64_t count) { return ~std::bitset<128>() >> (128 - count); };
  std::array<std::byte, isa::repeat_bytes> elements;
  for (std::int64_t repeat = 0; repeat < repeats_of(reduce.lanes, size); ++repeat) {
    std::bitset<128> enabled;
    for_each_lane_segment(reduce.lanes, size, [&](const isa::LaneSegment& segment) {
      const std::int64_t nth = repeat - segment.first_repeat;
      for (std::int64_t block = 0; nth >= 0 && nth < segment.repeats && block < segment.blocks;
           ++block) {
        const std::int64_t at =
            (segment.first_block + block) * isa::block_bytes + segment.offset_bytes;
        std::memcpy(&elements[at], ub + segment.address(reduce.src, nth, block), segment.bytes);
        enabled |= first_lanes(segment.bytes / size) << at / size;
      }
    });
    std::byte* result = ub + reduce.dst + repeat * reduce.dst_pitch_bytes();
    for (std::int64_t lane = 0; lane * size < isa::repeat_bytes; lane += lanes) {
      const LaneGroup group{&elements[lane * size], lanes, enabled >> lane & first_lanes(lanes),
                            result + lane / lanes * reduce.result_bytes()};
      if (group.enabled.any()) visit(group);
    }
  }
}

void reduce_values(const isa::Reduce& reduce, std::byte* ub);

}  // namespace npusim
