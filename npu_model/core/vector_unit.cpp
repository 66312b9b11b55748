// Each vector instruction has three functions here, side by side: `check_limits` throws for a
// broken limit, `occupancy` gives its time, and `execute` changes the bytes. That takes it by value
// where it loops, since the compiler cannot know that writes to the buffer spare it.
#include "npu_model/core/vector_unit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/overloaded.hpp"
#include "npu_model/core/arithmetic.hpp"
#include "npu_model/core/chosen_elements.hpp"
#include "npu_model/core/copy_bytes.hpp"
#include "npu_model/core/limits.hpp"
#include "npu_model/core/reductions.hpp"
#include "npu_model/isa/lane_fields.hpp"

namespace npusim {
namespace {

using namespace isa;
using namespace limits;

constexpr std::int64_t max_copy_repeat_stride = 4095;

void check_operand(const Operand& operand, std::int64_t max_repeat_stride = max_repeats) {
  aligned("a UB address", operand.address);
  within("a block stride", operand.block_stride, 0, max_stride);
  within("a repeat stride", operand.repeat_stride, 0, max_repeat_stride);
}

void check_destination(const Operand& operand, std::int64_t repeats,
                       std::int64_t max_repeat_stride = max_repeats) {
  check_operand(operand, max_repeat_stride);
  within("the destination's block stride", operand.block_stride, 1, max_stride);
  within("the repeat count", repeats, 0, max_repeats);
}

Operand operand_of(const Field& field) {
  return {field.address, static_cast<std::uint32_t>(field.block_pitch_bytes / block_bytes),
          static_cast<std::uint32_t>(field.repeat_pitch_bytes / block_bytes)};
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

void check_limits(const Gather& i, const Chip& chip) {
  needs_gather_unit(chip);
  element_size(i.element_bytes, chip.vector_has_register_gather ? 1 : 2, 4);
  aligned("a UB address", (i.open_ended ? 0 : i.src) | i.dst | i.offsets);
  aligned("the base", i.src, i.element_bytes);
  if (i.open_ended) return;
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
  if (!is_castable(i.from) || !is_castable(i.to)) {
    fail("there is no cast from {} to {}", dtype_name(i.from), dtype_name(i.to));
  }
  check_overflow_mode(i.mode.overflows_to_infinity, chip);
}
Occupancy occupancy(const Cast& i, const Chip& chip) {
  const bool direct = i.from == i.to || converts_directly(i.from, i.to);
  return conflict_free(fields_of(i).repeat_count() *
                       (direct ? 1 : chip.vector_indirect_cast_passes));
}
// Returns whether a value overflowed.
bool execute(const Cast& i, std::byte* ub) {
  const LaneFields fields = fields_of(i);
  bool overflow = false;
  fields.for_each_run([&](const LaneRun& run) {
    overflow |= apply_cast(i, ub, run.first_bit(fields.sources()[0]), run.first_bit(fields.dst()),
                           run.count);
  });
  return overflow;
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
  } else if (i.operation == Arithmetic::leaky_relu) {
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
// A whole repeat of one number.
std::array<DataBlock, blocks_per_repeat> repeat_of(double value, DType dtype) {
  std::array<std::byte, 4> number{};
  convert_elements(DType::float64, dtype, reinterpret_cast<const std::byte*>(&value), number.data(),
                   1);
  std::array<DataBlock, blocks_per_repeat> repeat;
  repeat.fill(filled_block(number.data(), element_bytes(dtype)));
  return repeat;
}
void execute(const BinaryScalar i, std::byte* ub) {
  const std::int64_t size = element_bytes(i.dtype);
  const auto right = repeat_of(i.right, i.dtype);
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    for (std::int64_t done = 0; done < bytes; done += repeat_bytes) {
      apply_arithmetic(i.operation, i.dtype, ub + at(i.left) + done,
                       std::as_bytes(std::span(right)).data(), ub + at(i.dst) + done,
                       std::min(repeat_bytes, bytes - done) / size, i.overflows_to_infinity);
    }
  });
}

void check_limits(const Unary& i, const Chip& chip) {
  check_operation(
      i.function == UnaryFunction::bit_not ? i.dtype == DType::int16 : is_vector_float(i.dtype),
      i.dtype);
  check_overflow_mode(i.overflows_to_infinity, chip);
}
Occupancy occupancy(const Unary& i, const Chip& chip) {
  using enum UnaryFunction;
  return lanes_at_rate(
      i, i.function == exponential || i.function == logarithm || i.function == square_root, chip);
}
void execute(const Unary i, std::byte* ub) {
  for_each_piece(i.operands(), [&](const auto& at, std::int64_t bytes) {
    apply_function(i.function, i.dtype, ub + at(i.src), ub + at(i.dst),
                   bytes / element_bytes(i.dtype), i.overflows_to_infinity);
  });
}

// Of the first one or two sources that are numbers. The results go where they meet none in a bank.
Occupancy reading_occupancy(const LaneFields& fields, const Chip& chip) {
  std::array<Operand, 2> sources;
  std::size_t count = 0;
  for (const Field& source : fields.sources()) {
    if (source.element_bits > 1 && count < sources.size()) sources[count++] = operand_of(source);
  }
  return lane_occupancy(sources[0], std::span(sources).first(count), fields.lanes,
                        fields.lane_bytes, chip);
}

void check_limits(const MultiplyAdd& i, const Chip& chip) {
  check_overflow_mode(i.overflows_to_infinity, chip);
  check_operation(is_vector_float(i.to), i.to);
  check_operation(i.from == i.to || i.from == DType::float16, i.from);
}
// A product of two vectors that is added to a third takes two cycles a repeat.
Occupancy occupancy(const MultiplyAdd& i, const Chip& chip) {
  const LaneFields fields = fields_of(i);
  const Cycles least = (i.number || i.scales_dst ? 1 : 2) * fields.repeat_count();
  return {std::max(reading_occupancy(fields, chip).cycles, least), least};
}
void execute(const MultiplyAdd& i, std::byte* ub) {
  const LaneFields fields = fields_of(i);
  fields.for_each_run([&](const LaneRun& run) {
    for (std::int64_t lane = 0; lane < run.count; ++lane) {
      const auto at = [&](const Field& field) {
        return ub + run.first_byte(field) + lane * field.element_bits / 8;
      };
      const auto value = [](DType dtype, const std::byte* element) {
        double number = 0;
        convert_elements(dtype, DType::float64, element, reinterpret_cast<std::byte*>(&number), 1);
        return number;
      };
      const double left = value(i.from, at(fields.sources()[0]));
      const double right = i.number ? *i.number : value(i.from, at(fields.sources()[1]));
      const double old = value(i.to, at(fields.dst()));
      const double result = i.scales_dst ? left * old + right : left * right + old;
      convert_elements(
          DType::float64, i.to, reinterpret_cast<const std::byte*>(&result), at(fields.dst()), 1,
          {.overflows_to_infinity = i.overflows_to_infinity || i.to == DType::float32});
    }
  });
}

void check_limits(const Compare& i, const Chip& /*any*/) {
  check_operation(
      is_vector_float(i.dtype) || (i.dtype == DType::int32 && i.relation == Relation::equal),
      i.dtype);
  const LaneFields fields = fields_of(i);
  for_each_lane_segment(fields.lanes, fields.lane_bytes, [](const LaneSegment& segment) {
    aligned("the size of an operand", segment.blocks * segment.bytes, repeat_bytes);
  });
}
Occupancy occupancy(const Compare& i, const Chip& chip) {
  return reading_occupancy(fields_of(i), chip);
}
void execute(const Compare& i, std::byte* ub) {
  const LaneFields fields = fields_of(i);
  const auto number = repeat_of(i.number.value_or(0), i.dtype);
  fields.for_each_run([&](const LaneRun& run) {
    for (std::int64_t done = 0; done < run.count; done += fields.lanes_per_repeat()) {
      const auto at = [&](const Field& field) {
        return ub + run.first_byte(field) + done * field.element_bits / 8;
      };
      apply_relation(i.relation, i.dtype, at(fields.sources()[0]),
                     i.number ? std::as_bytes(std::span(number)).data() : at(fields.sources()[1]),
                     at(fields.dst()), std::min(fields.lanes_per_repeat(), run.count - done));
    }
  });
}

void check_limits(const Select& i, const Chip& /*any*/) { element_size(i.element_bytes, 2, 4); }
Occupancy occupancy(const Select& i, const Chip& chip) {
  return reading_occupancy(fields_of(i), chip);
}
void execute(const Select& i, std::byte* ub) { select_bytes(i, ub); }

void check_limits(const GatherMask& i, const Chip& /*any*/) {
  element_size(i.element_bytes, 2, 4);
  aligned("a UB address", i.dst | i.src | (i.pattern ? i.pattern->address : 0));
  if (i.period != 1 && i.period != 2 && i.period != 4) {
    fail("the period is {}, and must be 1, 2 or 4", i.period);
  }
  within("the phase", i.phase, 0, i.period - 1);
  within("the repeat count or a stride",
         std::max({i.repeats, i.src_repeat_stride, i.src_block_stride}), 0, max_stride);
  if (i.repeats == 0 || i.dst == i.src) return;
  const std::int64_t last = (i.repeats - 1) * block_bytes * i.src_repeat_stride;
  const std::int64_t gaps =
      (i.read_bytes() - 1) / block_bytes * (std::int64_t{i.src_block_stride} - 1);
  check_apart(i.src, last + gaps * block_bytes + i.read_bytes(), i.dst, i.kept() * i.element_bytes);
}
// It reads 128 bytes in a cycle.
Occupancy occupancy(const GatherMask& i, const Chip& /*any*/) {
  return conflict_free(2 * ceil_div(i.read_bytes(), repeat_bytes) * i.repeats);
}
void execute(const GatherMask& i, std::byte* ub) { gather_masked_bytes(i, ub, ub); }

void check_limits(const Reduce& i, const Chip& /*any*/) {
  using enum Arithmetic;
  check_operation(is_vector_float(i.dtype) &&
                      (i.operation == add || i.operation == maximum || i.operation == minimum),
                  i.dtype);
  if (i.operation == add && i.gives != Reduced::value) fail("a sum has no index");
  check_operand(i.src, max_stride);
  aligned("the destination's address", i.dst, element_bytes(i.dtype));
  within("the repeat count", i.lanes.repeats, 0, max_repeats);
  within("the destination's stride", i.dst_repeat_stride, 0, max_stride);
}
// Pairs, and blocks of float32, are reduced as fast as they are read.
Occupancy occupancy(const Reduce& i, const Chip& chip) {
  const bool quick = i.group == Reduce::Group::pair ||
                     (i.group == Reduce::Group::block && i.dtype == DType::float32);
  return conflict_free(repeats_of(i.lanes, element_bytes(i.dtype)) *
                       (quick ? 1 : chip.vector_reduce_cycles));
}
void execute(const Reduce& i, std::byte* ub) { reduce_values(i, ub); }

void check_limits(const WholeReduce& i, const Chip& chip) {
  check_limits(i.in_full(), chip);
  within("the lane count", i.lanes, 1, repeat_bytes / element_bytes(i.dtype));
}
Occupancy occupancy(const WholeReduce& i, const Chip& chip) { return occupancy(i.in_full(), chip); }
void execute(const WholeReduce& i, std::byte* ub) { execute(i.in_full(), ub); }

void check_limits(const Iota& i, const Chip& /*any*/) {
  check_operation(is_vector_float(i.dtype) || i.dtype == DType::int16 || i.dtype == DType::int32,
                  i.dtype);
}
Occupancy occupancy(const Iota& i, const Chip& /*any*/) {
  return conflict_free(fields_of(i).repeat_count());
}
void execute(const Iota& i, std::byte* ub) {
  const LaneFields fields = fields_of(i);
  fields.for_each_run([&](const LaneRun& run) {
    std::array<std::int64_t, 128> values;
    const std::int64_t first = i.first + run.repeat * fields.lanes_per_repeat() + run.lane;
    for (std::int64_t done = 0; done < run.count; done += std::ssize(values)) {
      std::iota(values.begin(), values.end(), first + done);
      convert_elements(DType::int64, i.dtype, std::as_bytes(std::span(values)).data(),
                       ub + run.first_byte(fields.dst()) + done * fields.lane_bytes,
                       std::min(std::ssize(values), run.count - done), {.wraps = true});
    }
  });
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
      const std::int64_t most = std::is_same_v<Kind, Copy> ? max_copy_repeat_stride : max_repeats;
      for (const Operand& source : sources) check_operand(source, most);
      check_destination(dst, lanes.repeats, most);
    } else if constexpr (HasFields<Kind>) {
      const LaneFields fields = fields_of(i);
      for (const Field& source : fields.sources()) check_operand(operand_of(source));
      check_destination(operand_of(fields.dst()), fields.lanes.repeats);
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

}  // namespace npusim
