// Each vector instruction has three functions here, side by side: `check_limits` throws for a
// broken limit, `occupancy` gives its time, and `execute` changes the bytes. That takes it by value
// where it loops, since the compiler cannot know that writes to the buffer spare it.
#include "npu_model/core/vector_unit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/overloaded.hpp"
#include "npu_model/core/arithmetic.hpp"
#include "npu_model/core/limits.hpp"
#include "npu_model/isa/lane_segments.hpp"

namespace npusim {
namespace {

using namespace isa;
using namespace limits;
using DataBlock = std::array<std::byte, block_bytes>;

void check_operand(const Operand& operand) {
  aligned("a UB address", operand.address);
  within("a block stride", operand.block_stride, 0, max_stride);
  within("a repeat stride", operand.repeat_stride, 0, max_repeats);
}

void check_destination(const Operand& operand, std::int64_t repeats) {
  check_operand(operand);
  within("the destination's block stride", operand.block_stride, 1, max_stride);
  within("the repeat count", repeats, 0, max_repeats);
}

void check_apart(std::int64_t a, std::int64_t a_bytes, std::int64_t b, std::int64_t b_bytes) {
  if (a < b + b_bytes && b < a + a_bytes) fail("this instruction cannot work in place");
}

void needs_gather_unit(const Chip& chip) {
  if (!chip.vector_has_gather) fail("{} lacks this instruction", chip.name);
}

Occupancy conflict_free(Cycles cycles) { return {cycles, cycles}; }

// Those that work lane by lane share this one.
Occupancy occupancy(const LaneWise auto& i, const Chip& chip) {
  const auto& [dst, sources, lanes, size] = i.operands();
  return lane_occupancy(dst, sources, lanes, size, chip);
}

// As for_each_enabled, but operands that are all dense make one piece.
template <std::size_t Sources, class Visit>
void for_each_piece(const LaneOperands<Sources>& operands, const Visit& visit) {
  const auto is_dense = [](const Operand& operand) {
    return operand.block_stride == 1 && operand.repeat_stride == blocks_per_repeat;
  };
  if (operands.lanes.count == 0 || !is_dense(operands.dst) ||
      !std::ranges::all_of(operands.sources, is_dense)) {
    return for_each_enabled(operands, visit);
  }
  visit([](const Operand& operand) { return operand.address; },
        operands.lanes.count * operands.element_bytes);
}

DataBlock filled_block(const void* element, std::int64_t size) {
  std::uint32_t word = 0;
  std::memcpy(&word, element, size == 2 ? 2 : 4);
  if (size == 2) word *= 0x10001U;
  DataBlock block;
  for (std::size_t at = 0; at < block.size(); at += sizeof(word)) {
    std::memcpy(&block[at], &word, sizeof(word));
  }
  return block;
}

// Sizes that the compiler knows become single moves.
void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
  switch (bytes) {
    case block_bytes: {
      DataBlock block;
      std::memcpy(block.data(), from, block_bytes);
      std::memcpy(to, block.data(), block_bytes);
      break;
    }
    case 1: *to = *from; break;
    case 2: std::memmove(to, from, 2); break;
    case 4: std::memmove(to, from, 4); break;
    default: std::memmove(to, from, bytes);
  }
}

void check_limits(const Copy& i, const Chip& /*any*/) { element_size(i.element_bytes, 2, 4); }
void execute(const Copy i, std::byte* ub) {
  for_each_enabled(i.operands(), [i, ub](const auto& at, std::int64_t bytes) {
    copy_bytes(ub + at(i.dst), ub + at(i.src), bytes);
  });
}

void check_limits(const CopyBlocks& i, const Chip& /*any*/) {
  aligned("a UB address", i.src | i.dst);
  within("the burst count", i.count, 0, max_bursts);
  within("a length or gap", std::max({i.blocks, i.src_gap_blocks, i.dst_gap_blocks}), 0,
         max_aligned_blocks);
}
Occupancy occupancy(const CopyBlocks& i, const Chip& /*any*/) {
  return conflict_free(i.count * ceil_div(i.blocks, blocks_per_repeat));
}
void execute(const CopyBlocks i, std::byte* ub) {
  for (std::int64_t n = 0; n < i.count; ++n) {
    copy_bytes(ub + i.dst + n * (i.blocks + i.dst_gap_blocks) * block_bytes,
               ub + i.src + n * (i.blocks + i.src_gap_blocks) * block_bytes,
               i.blocks * block_bytes);
  }
}

void check_limits(const Duplicate& i, const Chip& /*any*/) { element_size(i.element_bytes, 2, 4); }
void execute(const Duplicate i, std::byte* ub) {
  const DataBlock block = filled_block(&i.bits, i.element_bytes);
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    std::byte* to = ub + at(i.dst);
    for (; bytes >= block_bytes; bytes -= block_bytes, to += block_bytes) {
      std::memcpy(to, block.data(), block_bytes);
    }
    std::memcpy(to, block.data(), bytes);
  });
}

void check_limits(const BlockBroadcast& i, const Chip& chip) {
  needs_gather_unit(chip);
  element_size(i.element_bytes, 2, 4);
  aligned("a UB address", i.src);
  check_destination(i.dst, i.repeats);
  if (i.repeats == 0) return;
  const std::int64_t last = LaneSegment{}.address(i.dst, i.repeats - 1, blocks_per_repeat - 1);
  check_apart(i.src, i.repeats * blocks_per_repeat * i.element_bytes, i.dst.address,
              last + block_bytes - i.dst.address);
}
Occupancy occupancy(const BlockBroadcast& i, const Chip& chip) {
  return lane_occupancy(i.dst, {}, Lanes::leading(i.repeats), i.element_bytes, chip);
}
void execute(const BlockBroadcast i, std::byte* ub) {
  for (std::int64_t n = 0; n < i.repeats * blocks_per_repeat; ++n) {
    const DataBlock block = filled_block(ub + i.src + n * i.element_bytes, i.element_bytes);
    const auto to = LaneSegment{}.address(i.dst, n / blocks_per_repeat, n % blocks_per_repeat);
    std::memcpy(ub + to, block.data(), block.size());
  }
}

template <std::size_t Size>
void gather_elements(const Gather gather, const std::byte* offsets_ub, std::byte* ub) {
  for (std::size_t i = 0; i < gather.count; ++i) {
    std::uint32_t offset = 0;
    std::memcpy(&offset, offsets_ub + gather.offsets + i * sizeof(offset), sizeof(offset));
    if (offset % Size != 0 || offset + Size > gather.src_bytes) {
      fail("offset {} is {}: not an element among the {} bytes of the source", i,
           std::uint64_t{offset}, gather.src_bytes);
    }
    std::memcpy(ub + gather.dst + i * Size, ub + gather.src + offset, Size);
  }
}

void check_limits(const Gather& i, const Chip& chip) {
  needs_gather_unit(chip);
  element_size(i.element_bytes, 2, 4);
  aligned("a UB address", i.src | i.dst | i.offsets);
  check_apart(i.src, i.src_bytes, i.dst, std::int64_t{i.count} * i.element_bytes);
}
Occupancy occupancy(const Gather& i, const Chip& chip) {
  return conflict_free(std::llround(std::ceil(i.count / chip.vector_gather_elements_per_cycle)));
}
void execute(const Gather& i, std::byte* ub) { gather_bytes(i, ub, ub); }

// The transposes get their time from the transpose unit, which RTL may replace.
void check_limits(const TransposeTile& i, const Chip& /*any*/) {
  aligned("a UB address", i.src | i.dst);
}
void execute(const TransposeTile& i, std::byte* ub) { transpose_bytes(as_blocks(i), ub); }

void check_limits(const TransposeBlocks& i, const Chip& chip) {
  element_size(i.element_bytes, 1, 4);
  if (i.element_bytes == 4) needs_gather_unit(chip);
  within("the repeat count", i.repeats, 0, max_repeats);
  within("a repeat stride", std::max(i.src_repeat_stride, i.dst_repeat_stride), 0, max_stride);
  // This is the commonest instruction, so look at all 32 addresses at once first.
  LocalAddress bits = 0;
  for (std::size_t row = 0; row < i.src.size(); ++row) bits |= i.src[row] | i.dst[row];
  for (std::size_t row = 0; bits % block_bytes != 0 && row < i.src.size(); ++row) {
    aligned("a UB address", i.src[row]);
    aligned("a UB address", i.dst[row]);
  }
}
void execute(const TransposeBlocks& i, std::byte* ub) { transpose_bytes(i, ub); }

bool converts_directly(DType from, DType to) {
  using enum DType;
  const auto among = [&](std::initializer_list<DType> types) {
    return std::ranges::find(types, to) != types.end();
  };
  switch (from) {
    case boolean:
    case int8:
    case uint8: return to == float16;
    case int16: return among({float16, float32});
    case float16: return among({int8, uint8, int16, int32, float32});
    case bfloat16:
    case int64: return among({int32, float32});
    case int32: return among({int16, int64, float32, float16});
    case float32: return among({int16, int32, int64, float16, bfloat16});
    default: return false;
  }
}

void check_overflow_mode(bool to_infinity, const Chip& chip) {
  if (to_infinity && !chip.vector_has_infinity_mode) {
    fail("{} can only saturate floats: vector.has_infinity_mode is false", chip.name);
  }
}

void check_limits(const Cast& i, const Chip& chip) {
  aligned("a UB address", i.src | i.dst);
  if (!is_castable(i.from) || !is_castable(i.to)) {
    fail("there is no cast from {} to {}", dtype_name(i.from), dtype_name(i.to));
  }
  check_overflow_mode(i.mode.overflows_to_infinity, chip);
}
Occupancy occupancy(const Cast& i, const Chip& chip) {
  const auto wider = std::max({element_bytes(i.from), element_bytes(i.to), std::int64_t{2}});
  const bool direct = i.from == i.to || converts_directly(i.from, i.to);
  return conflict_free(ceil_div(i.count * wider, repeat_bytes) *
                       (direct ? 1 : chip.vector_indirect_cast_passes));
}
// Returns whether a value overflowed.
bool execute(const Cast& i, std::byte* ub) {
  return convert_elements(i.from, i.to, ub + i.src, ub + i.dst, i.count, i.mode);
}

void check_operation(bool exists, DType dtype) {
  if (!exists) fail("the vector unit has no such operation on {}", dtype_name(dtype));
}
bool is_vector_float(DType dtype) { return dtype == DType::float16 || dtype == DType::float32; }

// Division and the functions that share its unit take longer than their operands do to arrive.
Occupancy lanes_at_rate(const LaneWise auto& i, bool divides, const Chip& chip) {
  const auto& [dst, sources, lanes, size] = i.operands();
  const Occupancy reading = lane_occupancy(dst, sources, lanes, size, chip);
  if (!divides) return reading;
  const Cycles least = ceil_div(repeats_of(lanes, size) * (repeat_bytes / size),
                                chip.vector_divide_elements_per_cycle);
  return {std::max(reading.cycles, least), std::max(reading.without_conflicts, least)};
}

template <OneOf<Binary, BinaryScalar> Kind>
void check_limits(const Kind& i, const Chip& chip) {
  const bool integer = i.dtype == DType::int16 || i.dtype == DType::int32;
  const bool real = is_vector_float(i.dtype);
  if (i.operation == Arithmetic::divide) {
    if (std::is_same_v<Kind, BinaryScalar>) fail("there is no division by a scalar");
    check_operation(real, i.dtype);
  } else {
    check_operation(integer || (real && i.operation < Arithmetic::bit_and), i.dtype);
  }
  check_overflow_mode(i.overflows_to_infinity, chip);
}
Occupancy occupancy(const Binary& i, const Chip& chip) {
  return lanes_at_rate(i, i.operation == Arithmetic::divide, chip);
}
void execute(const Binary i, std::byte* ub) {
  const std::int64_t size = element_bytes(i.dtype);
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    apply_arithmetic(i.operation, i.dtype, ub + at(i.left), ub + at(i.right), ub + at(i.dst),
                     bytes / size, i.overflows_to_infinity);
  });
}
void execute(const BinaryScalar i, std::byte* ub) {
  const std::int64_t size = element_bytes(i.dtype);
  std::array<std::byte, 4> number{};
  convert_elements(DType::float64, i.dtype, reinterpret_cast<const std::byte*>(&i.right),
                   number.data(), 1);
  std::array<DataBlock, blocks_per_repeat> right;
  right.fill(filled_block(number.data(), size));
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    for (std::int64_t done = 0; done < bytes; done += repeat_bytes) {
      apply_arithmetic(i.operation, i.dtype, ub + at(i.left) + done,
                       std::as_bytes(std::span(right)).data(), ub + at(i.dst) + done,
                       std::min(repeat_bytes, bytes - done) / size, i.overflows_to_infinity);
    }
  });
}

void check_limits(const Unary& i, const Chip& /*any*/) {
  check_operation(is_vector_float(i.dtype), i.dtype);
}
Occupancy occupancy(const Unary& i, const Chip& chip) {
  return lanes_at_rate(i, i.function != UnaryFunction::absolute, chip);
}
void execute(const Unary i, std::byte* ub) {
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    apply_function(i.function, i.dtype, ub + at(i.src), ub + at(i.dst),
                   bytes / element_bytes(i.dtype));
  });
}

// Of two dense sources, whose results go where they meet neither in a bank.
Occupancy pair_occupancy(LocalAddress first, LocalAddress second, std::int64_t count,
                         std::int64_t size, const Chip& chip) {
  const std::array<Operand, 2> sources{{{first}, {second}}};
  return lane_occupancy({first}, sources, Lanes::counted(count), size, chip);
}

void check_limits(const Compare& i, const Chip& /*any*/) {
  check_operation(
      is_vector_float(i.dtype) || (i.dtype == DType::int32 && i.relation == Relation::equal),
      i.dtype);
  aligned("a UB address", i.dst | i.left | i.right);
  aligned("the size of an operand", i.count * element_bytes(i.dtype), repeat_bytes);
}
Occupancy occupancy(const Compare& i, const Chip& chip) {
  return pair_occupancy(i.left, i.right, i.count, element_bytes(i.dtype), chip);
}
void execute(const Compare& i, std::byte* ub) {
  apply_relation(i.relation, i.dtype, ub + i.left, ub + i.right, ub + i.dst, i.count);
}

void check_limits(const Select& i, const Chip& /*any*/) {
  element_size(i.element_bytes, 2, 4);
  aligned("a UB address", i.dst | i.bits | i.chosen | i.other);
}
Occupancy occupancy(const Select& i, const Chip& chip) {
  return pair_occupancy(i.chosen, i.other, i.count, i.element_bytes, chip);
}
void execute(const Select& i, std::byte* ub) { select_bytes(i, ub, ub); }

void check_limits(const GatherMask& i, const Chip& /*any*/) {
  element_size(i.element_bytes, 2, 4);
  aligned("a UB address", i.dst | i.src);
  if (i.period != 1 && i.period != 2 && i.period != 4) {
    fail("the period is {}, and must be 1, 2 or 4", i.period);
  }
  within("the phase", i.phase, 0, i.period - 1);
  within("the repeat count or stride", std::max(i.repeats, i.src_repeat_stride), 0, max_stride);
  if (i.repeats == 0) return;
  const std::int64_t last = (i.repeats - 1) * block_bytes * i.src_repeat_stride;
  check_apart(i.src, last + i.kept_bytes() * i.period, i.dst, i.kept_bytes() * i.repeats);
}
// It reads 128 bytes in a cycle.
Occupancy occupancy(const GatherMask& i, const Chip& /*any*/) {
  return conflict_free(2 * ceil_div(i.kept_bytes() * i.period, repeat_bytes) * i.repeats);
}
void execute(const GatherMask i, std::byte* ub) {
  std::byte* to = ub + i.dst;
  for (std::int64_t repeat = 0; repeat < i.repeats; ++repeat) {
    const std::byte* from = ub + i.src + repeat * i.src_repeat_stride * block_bytes;
    for (std::int64_t n = 0; n < i.count; ++n, to += i.element_bytes) {
      copy_bytes(to, from + (n * i.period + i.phase) * i.element_bytes, i.element_bytes);
    }
  }
}

void check_limits(const WholeReduce& i, const Chip& /*any*/) {
  using enum Arithmetic;
  check_operation(is_vector_float(i.dtype) &&
                      (i.operation == add || i.operation == maximum || i.operation == minimum),
                  i.dtype);
  check_operand(i.src);
  aligned("the destination's address", i.dst, element_bytes(i.dtype));
  within("the repeat count", i.repeats, 0, max_repeats);
  within("the lane count", i.lanes, 1, repeat_bytes / element_bytes(i.dtype));
}
Occupancy occupancy(const WholeReduce& i, const Chip& chip) {
  return conflict_free(i.repeats * chip.vector_reduce_cycles);
}
void execute(const WholeReduce i, std::byte* ub) {
  const std::int64_t size = element_bytes(i.dtype);
  const std::int64_t bytes = i.lanes * size;
  std::array<std::byte, repeat_bytes> lanes;
  for (std::int64_t repeat = 0; repeat < i.repeats; ++repeat) {
    for (std::int64_t at = 0; at < bytes; at += block_bytes) {
      copy_bytes(&lanes[at], ub + LaneSegment{}.address(i.src, repeat, at / block_bytes),
                 std::min(block_bytes, bytes - at));
    }
    for (std::int64_t distance = size; distance < bytes; distance *= 2) {
      for (std::int64_t at = 0; at + distance < bytes; at += 2 * distance) {
        apply_arithmetic(i.operation, i.dtype, &lanes[at], &lanes[at + distance], &lanes[at], 1);
      }
    }
    copy_bytes(ub + i.dst + repeat * size, lanes.data(), size);
  }
}

void check_limits(const Iota& i, const Chip& /*any*/) { aligned("a UB address", i.dst); }
Occupancy occupancy(const Iota& i, const Chip& /*any*/) {
  return conflict_free(ceil_div(i.count * 4LL, repeat_bytes));
}
void execute(const Iota i, std::byte* ub) {
  for (std::uint32_t n = 0; n < i.count; ++n) {
    const std::uint32_t value = static_cast<std::uint32_t>(i.first) + n;
    std::memcpy(ub + i.dst + n * sizeof(value), &value, sizeof(value));
  }
}

void execute(const ScalarMove i, std::byte* ub) {
  for (std::int64_t n = 0; n < i.count; ++n) {
    copy_bytes(ub + i.dst + n * i.dst_pitch_bytes, ub + i.src + n * i.src_pitch_bytes,
               i.element_bytes);
  }
}

}  // namespace

void check_vector_limits(const Instruction& instruction, const Chip& chip) {
  visit_unit<VectorInstruction>(instruction, [&]<class Kind>(const Kind& i) {
    check_limits(i, chip);
    if constexpr (LaneWise<Kind>) {
      const auto& [dst, sources, lanes, size] = i.operands();
      for (const Operand& source : sources) check_operand(source);
      check_destination(dst, lanes.repeats);
    }
  });
}

Occupancy run_vector(const Operation& operation, const Chip& chip, TransposeUnit& transposer,
                     std::byte* ub, bool& overflow) {
  const auto transpose = [&](const TransposeBlocks& i) {
    const Cycles cycles = transposer.submit(i, ub, operation.start);
    return Occupancy{cycles, std::min(cycles, i.repeats * transpose_repeat_cycles)};
  };
  return visit_unit<VectorInstruction>(
      operation.instruction,
      Overloaded{transpose, [&](const TransposeTile& i) { return transpose(as_blocks(i)); },
                 [&](const Cast& i) {
                   if (ub != nullptr) overflow |= execute(i, ub);
                   return occupancy(i, chip);
                 },
                 [&](const auto& i) {
                   if (ub != nullptr) execute(i, ub);
                   return occupancy(i, chip);
                 }});
}

void execute_in_ub(const Instruction& instruction, std::byte* ub) {
  visit_unit<VectorInstruction, ScalarMove>(instruction, [ub](const auto& i) { execute(i, ub); });
}

void gather_bytes(const Gather& gather, const std::byte* offsets_ub, std::byte* ub) {
  if (gather.element_bytes == 2) return gather_elements<2>(gather, offsets_ub, ub);
  gather_elements<4>(gather, offsets_ub, ub);
}

void select_bytes(const Select& select, const std::byte* bits_ub, std::byte* ub) {
  const Select i = select;
  for (std::int64_t n = 0; n < i.count; ++n) {
    const bool set = (std::to_integer<unsigned>(bits_ub[i.bits + n / 8]) >> n % 8 & 1) != 0;
    copy_bytes(ub + i.dst + n * i.element_bytes,
               ub + (set ? i.chosen : i.other) + n * i.element_bytes, i.element_bytes);
  }
}

}  // namespace npusim
