// Where the lanes lie for instructions whose operands differ in width, down to one bit.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "npu_model/isa/lane_segments.hpp"

namespace npusim::isa {

struct Field {
  LocalAddress address = 0;
  std::int64_t element_bits = 0;
  std::int64_t block_pitch_bytes = block_bytes;
  std::int64_t repeat_pitch_bytes = 0;

  // Counted from the start of the buffer.
  std::int64_t first_bit(std::int64_t repeat, std::int64_t lane) const {
    constexpr std::int64_t block_bits = 8 * block_bytes;
    const std::int64_t bit = lane * element_bits;
    return 8 * (address + repeat * repeat_pitch_bytes + bit / block_bits * block_pitch_bytes) +
           bit % block_bits;
  }
};

// Lanes that lie together in every field.
struct LaneRun {
  std::int64_t repeat = 0;
  std::int64_t lane = 0;
  std::int64_t count = 0;

  std::int64_t first_bit(const Field& field) const { return field.first_bit(repeat, lane); }
  std::int64_t first_byte(const Field& field) const { return first_bit(field) / 8; }
  std::int64_t bytes(const Field& field) const {
    return ceil_div(first_bit(field) % 8 + count * field.element_bits, 8);
  }
};

class LaneFields {
 public:
  LaneFields(std::int64_t widest_bytes, std::uint32_t count, const std::optional<Repeats>& repeats)
      : lanes(repeats ? repeats->lanes : Lanes::counted(count)),
        lane_bytes(widest_bytes),
        repeats_(repeats),
        dense_(!repeats) {}

  // The destination comes first. Bits have no strides.
  void add(LocalAddress address, std::int64_t element_bits) {
    Field field{address, element_bits, block_bytes, lanes_per_repeat() * element_bits / 8};
    if (repeats_ && element_bits > 1) {
      const Strides& strides = count_ == 0 ? repeats_->dst : repeats_->sources[strided_sources_++];
      field.block_pitch_bytes = strides.block * block_bytes;
      field.repeat_pitch_bytes = strides.repeat * block_bytes;
    }
    fields_[count_++] = field;
  }
  // The last field is the same in every repeat.
  void hold_last() {
    fields_[count_ - 1].repeat_pitch_bytes = 0;
    dense_ = false;
  }
  void read_destination_too() { fields_[count_++] = dst(); }

  const Field& dst() const { return fields_[0]; }
  std::span<const Field> sources() const { return std::span(fields_).subspan(1, count_ - 1); }
  std::int64_t lanes_per_repeat() const { return repeat_bytes / lane_bytes; }
  std::int64_t repeat_count() const { return repeats_of(lanes, lane_bytes); }

  // Calls visit(run, repeats) for each run in the first of the repeats that have it.
  template <class Visit>
  void for_each_recurring_run(const Visit& visit) const {
    if (dense_) return visit(LaneRun{0, 0, lanes.count}, 1);
    for_each_lane_segment(lanes, lane_bytes, [&](const LaneSegment& segment) {
      for (std::int64_t block = 0; block < segment.blocks; ++block) {
        const std::int64_t byte =
            (segment.first_block + block) * block_bytes + segment.offset_bytes;
        visit(LaneRun{segment.first_repeat, byte / lane_bytes, segment.bytes / lane_bytes},
              segment.repeats);
      }
    });
  }

  // Repeat by repeat, as an instruction that works in place needs it.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    if (dense_) return visit(LaneRun{0, 0, lanes.count});
    for (std::int64_t repeat = 0; repeat < repeat_count(); ++repeat) {
      for_each_recurring_run([&](const LaneRun& first, std::int64_t repeats) {
        if (repeat < first.repeat || repeat >= first.repeat + repeats) return;
        visit(LaneRun{repeat, first.lane, first.count});
      });
    }
  }

  Lanes lanes;
  std::int64_t lane_bytes;

 private:
  std::optional<Repeats> repeats_;
  bool dense_;
  std::array<Field, 4> fields_{};
  std::size_t count_ = 0;
  std::size_t strided_sources_ = 0;
};

inline LaneFields fields_of(const Cast& i) {
  const auto bits = [&](DType dtype) {
    return i.int8_is_int4 && dtype == DType::int8 ? 4 : 8 * element_bytes(dtype);
  };
  LaneFields fields(std::max({element_bytes(i.from), element_bytes(i.to), std::int64_t{2}}),
                    i.count, i.repeats);
  fields.add(i.dst, bits(i.to));
  fields.add(i.src, bits(i.from));
  return fields;
}

inline LaneFields fields_of(const MultiplyAdd& i) {
  LaneFields fields(element_bytes(i.to), i.count, i.repeats);
  fields.add(i.dst, 8 * element_bytes(i.to));
  fields.add(i.left, 8 * element_bytes(i.from));
  if (!i.number) fields.add(i.right, 8 * element_bytes(i.from));
  fields.read_destination_too();
  return fields;
}

inline LaneFields fields_of(const Compare& i) {
  LaneFields fields(element_bytes(i.dtype), i.count, i.repeats);
  fields.add(i.dst, 1);
  fields.add(i.left, 8 * element_bytes(i.dtype));
  if (!i.number) fields.add(i.right, 8 * element_bytes(i.dtype));
  return fields;
}

inline LaneFields fields_of(const Select& i) {
  LaneFields fields(i.element_bytes, i.count, i.repeats);
  fields.add(i.dst, 8 * i.element_bytes);
  fields.add(i.bits, 1);
  if (i.reuses_bits) fields.hold_last();
  fields.add(i.chosen, 8 * i.element_bytes);
  if (!i.other_bits) fields.add(i.other, 8 * i.element_bytes);
  return fields;
}

inline LaneFields fields_of(const Iota& i) {
  LaneFields fields(element_bytes(i.dtype), i.count, i.repeats);
  fields.add(i.dst, 8 * element_bytes(i.dtype));
  return fields;
}

template <class Kind>
concept HasFields = requires(const Kind& instruction) { fields_of(instruction); };

}  // namespace npusim::isa
