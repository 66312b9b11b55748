// Instructions of the vector pipe. Operands lie in the unified buffer and start on a block.
// Dependent vector instructions need a barrier between them, because they overlap in the pipe.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include "base/convert.hpp"
#include "base/dtype.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim::isa {

// Block b of repeat r lies r * repeat_stride + b * block_stride blocks after `address`.
struct Operand {
  LocalAddress address = 0;
  std::uint32_t block_stride = 1;   // at most 65535; not 0 for a destination
  std::uint32_t repeat_stride = 8;  // at most 255; for Copy, 4095

  bool operator==(const Operand&) const = default;
};

// The lanes that an instruction works on. A repeat has 128 lanes of 16 bits, or 64 of 32.
struct Lanes {
  std::uint32_t repeats = 0;            // at most 255
  std::array<std::uint64_t, 2> mask{};  // bit i enables lane i; bits past the last lane are ignored
  std::uint32_t count = 0;              // counter mode: this many lanes, in any number of repeats

  bool operator==(const Lanes&) const = default;

  static constexpr Lanes counted(std::int64_t count) {
    return {.count = static_cast<std::uint32_t>(count)};
  }
  // The first `lanes` lanes of each repeat.
  static constexpr Lanes leading(std::int64_t repeats, std::int64_t lanes = 128) {
    const auto ones = [](std::int64_t n) {
      return n >= 64 ? ~std::uint64_t{0} : n <= 0 ? 0 : (std::uint64_t{1} << n) - 1;
    };
    return {.repeats = static_cast<std::uint32_t>(repeats),
            .mask = {ones(lanes), ones(lanes - 64)}};
  }
};

// An instruction with `operands()` makes each lane of `dst` from the same lane of the sources. Its
// accesses, the limits on its strides and what the checker follows all come from them.
template <std::size_t Sources>
struct LaneOperands {
  Operand dst;
  std::array<Operand, Sources> sources;
  Lanes lanes;
  std::int64_t element_bytes = 2;
};
template <class Kind>
concept LaneWise = requires(const Kind& instruction) { instruction.operands(); };

struct Strides {
  std::uint32_t block = 1;
  std::uint32_t repeat = 8;
};

// For an instruction that is otherwise dense: its lanes, in place of its `count`, and where they
// lie. The widest type sets the lanes of a repeat, so a narrower operand fills fewer blocks.
struct Repeats {
  Lanes lanes;
  Strides dst;
  std::array<Strides, 2> sources;
};

struct Copy {
  static Opcode opcode() { return {"Copy", Pipe::vector}; }
  Operand dst;
  Operand src;
  Lanes lanes;
  std::uint8_t element_bytes = 2;  // 2 or 4

  LaneOperands<1> operands() const { return {dst, {src}, lanes, element_bytes}; }
};

// DataCopy within the buffer: `count` (at most 4095) runs of `blocks`, with gaps between them.
struct CopyBlocks {
  static Opcode opcode() { return {"CopyBlocks", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 1;
  std::uint32_t blocks = 0;  // these three are at most 65535
  std::uint32_t dst_gap_blocks = 0;
  std::uint32_t src_gap_blocks = 0;
};

struct Duplicate {
  static Opcode opcode() { return {"Duplicate", Pipe::vector}; }
  Operand dst;
  Lanes lanes;
  std::uint32_t bits = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4

  LaneOperands<0> operands() const { return {dst, {}, lanes, element_bytes}; }
};

// Brcb: in each repeat, the next eight elements from `src` each fill one block. Not in place.
struct BlockBroadcast {
  static Opcode opcode() { return {"BlockBroadcast", Pipe::vector}; }
  Operand dst;
  LocalAddress src = 0;
  std::uint32_t repeats = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4
};

// Element i of `dst` is the one at `src` plus the i-th uint32 byte offset of `offsets`. Offsets
// are multiples of the element size and stay below `src_bytes`. Not in place.
struct Gather {
  static Opcode opcode() { return {"Gather", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t src_bytes = 0;
  LocalAddress offsets = 0;
  std::uint32_t count = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4
  // The core sets `src_bytes` and `least_offset` from the offsets, and `src` may be any element.
  bool open_ended = false;
  std::uint32_t least_offset = 0;
};

// vtranspose: one dense 16x16 tile of 16-bit elements, in place if wished.
struct TransposeTile {
  static Opcode opcode() { return {"TransposeTile", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
};

// TransDataTo5HD: each repeat transposes the 16 blocks of `src` into the 16 blocks of `dst`.
// - 2-byte elements: element j of src[i] becomes element i of dst[j].
// - 4-byte elements: element j (of 8) of src[i] becomes element i % 8 of dst[2 * j + i / 8].
// - 1-byte elements: as for 2 bytes, between the chosen 16-byte halves of the blocks.
// Repeat r adds r strides, counted in blocks, to every address. A single repeat adds one stride,
// as the hardware does, so pass 0 then.
struct TransposeBlocks {
  static Opcode opcode() { return {"TransposeBlocks", Pipe::vector}; }
  std::array<LocalAddress, 16> dst{};
  std::array<LocalAddress, 16> src{};
  std::uint32_t repeats = 1;
  std::uint32_t dst_repeat_stride = 0;  // at most 65535
  std::uint32_t src_repeat_stride = 0;
  std::uint8_t element_bytes = 2;
  bool dst_high_half = false;
  bool src_high_half = false;
};

// The values are the vendor's RoundMode. `odd` sets the last bit of any result that is not exact.
enum class Rounding : std::uint8_t { nearest_even = 1, down, up, nearest_away, toward_zero, odd };

// Converts `count` dense elements as base/convert.hpp says. An overflow sets the core's status.
struct Cast {
  static Opcode opcode() { return {"Cast", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 0;
  DType to = DType::float32;
  DType from = DType::float32;
  CastMode mode{};                   // overflows_to_infinity needs vector.has_infinity_mode
  std::optional<Rounding> rounding;  // from a float to the same type, it gives whole numbers
  float scale = 1;                   // the source is first multiplied by it
  bool int8_is_int4 = false;         // two to a byte, the first in the low half
  std::optional<Repeats> repeats;
};

// Arithmetic is on float16, float32, int16 or int32; bit operations are on the two integers, and
// division on the two floats. Integers wrap, and plain shifts fill with zeros. The maximum or
// minimum of a NaN and a number is NaN.
enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  maximum,
  minimum,
  bit_and,
  bit_or,
  shift_left,
  shift_right,
  divide,              // by a vector only
  shift_right_signed,  // fills with the sign
  leaky_relu,          // on floats: the left operand, or the product if that is negative
};

struct Binary {
  static Opcode opcode() { return {"Binary", Pipe::vector}; }
  Arithmetic operation = Arithmetic::add;
  DType dtype = DType::float32;
  Operand dst;
  Operand left;
  Operand right;
  Lanes lanes;
  bool overflows_to_infinity = false;  // of float16, which otherwise saturates; as for Cast

  LaneOperands<2> operands() const { return {dst, {left, right}, lanes, element_bytes(dtype)}; }
};

// The right operand is one number, as in Adds, Muls and Maxs.
struct BinaryScalar {
  static Opcode opcode() { return {"BinaryScalar", Pipe::vector}; }
  Arithmetic operation = Arithmetic::add;
  DType dtype = DType::float32;
  Operand dst;
  Operand left;
  double right = 0;
  Lanes lanes;
  bool overflows_to_infinity = false;

  LaneOperands<1> operands() const { return {dst, {left}, lanes, element_bytes(dtype)}; }
};

// Axpy, MulAddDst and FusedMulAdd: `dst` becomes left * right + dst or, if it `scales_dst`,
// left * dst + right. The sources are float16 or float32, and `dst` is as wide or wider.
struct MultiplyAdd {
  static Opcode opcode() { return {"MultiplyAdd", Pipe::vector}; }
  DType to = DType::float32;
  DType from = DType::float32;
  LocalAddress dst = 0;
  LocalAddress left = 0;
  LocalAddress right = 0;
  std::uint32_t count = 0;
  bool scales_dst = false;
  std::optional<double> number;  // in place of `right`
  std::optional<Repeats> repeats;
  bool overflows_to_infinity = false;  // as for Binary
};

enum class UnaryFunction : std::uint8_t {
  absolute,
  exponential,
  logarithm,
  square_root,
  reciprocal,
  reciprocal_square_root,
  bit_not,  // of int16
};

// The others are on float16 or float32. The last bits are the host's, not the chip's.
struct Unary {
  static Opcode opcode() { return {"Unary", Pipe::vector}; }
  UnaryFunction function = UnaryFunction::absolute;
  DType dtype = DType::float32;
  Operand dst;
  Operand src;
  Lanes lanes;
  bool overflows_to_infinity = false;  // as for Binary

  LaneOperands<1> operands() const { return {dst, {src}, lanes, element_bytes(dtype)}; }
};

// The values are the vendor's CMPMODE.
enum class Relation : std::uint8_t { less, greater, equal, less_equal, greater_equal, not_equal };

// Writes a bit for each of `count` dense elements, the lowest first. They must fill whole repeats,
// and are float16 or float32; int32 has only `equal`.
struct Compare {
  static Opcode opcode() { return {"Compare", Pipe::vector}; }
  Relation relation = Relation::equal;
  DType dtype = DType::float32;
  LocalAddress dst = 0;
  LocalAddress left = 0;
  LocalAddress right = 0;
  std::uint32_t count = 0;
  std::optional<double> number;    // in place of `right`
  std::optional<Repeats> repeats;  // the bits are always dense
};

// Element i of `count` dense ones is that of `chosen` if bit i of `bits` is 1, else of `other`.
struct Select {
  static Opcode opcode() { return {"Select", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress bits = 0;
  LocalAddress chosen = 0;
  LocalAddress other = 0;
  std::uint32_t count = 0;
  std::uint8_t element_bytes = 2;           // 2 or 4
  std::optional<std::uint32_t> other_bits;  // one element, in place of `other`
  bool reuses_bits = false;                 // each repeat takes those of the first
  std::optional<Repeats> repeats;
};

// Each repeat looks at `count` groups of `period` elements, and keeps element `phase` of each. All
// that are kept are packed. It works in place only if `dst` is `src`.
struct GatherMask {
  static Opcode opcode() { return {"GatherMask", Pipe::vector}; }
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 0;
  std::uint8_t period = 2;  // 1, 2 or 4
  std::uint8_t phase = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4
  std::uint32_t repeats = 1;       // these two are at most 65535
  std::uint32_t src_repeat_stride = 0;
  std::uint32_t src_block_stride = 1;
  // A bit for each group says whether to keep it.
  struct Pattern {
    LocalAddress address = 0;
    std::uint32_t repeat_stride = 0;
    std::uint32_t ones = 0;  // the core counts them
  };
  std::optional<Pattern> pattern;

  std::int64_t read_bytes() const { return std::int64_t{count} * period * element_bytes; }
  std::int64_t kept() const { return pattern ? pattern->ones : std::int64_t{count} * repeats; }
};

// The values are the vendor's ReduceOrder. An index is a lane, as an integer as wide as the value.
enum class Reduced : std::uint8_t { value_and_index, index_and_value, value, index };

// On float16 or float32: in each repeat, the enabled lanes of each group become one result. Those
// of a repeat lie together, and need not start a block. Neighbours are added in pairs, as a tree.
// Of equal extremes, the index is the first one's.
struct Reduce {
  static Opcode opcode() { return {"Reduce", Pipe::vector}; }
  enum class Group : std::uint8_t { pair, block, repeat };
  Arithmetic operation = Arithmetic::add;  // or maximum, or minimum
  DType dtype = DType::float32;
  LocalAddress dst = 0;
  Operand src;
  Lanes lanes;
  Group group = Group::repeat;
  Reduced gives = Reduced::value;
  std::uint32_t dst_repeat_stride = 1;  // in the results of a whole repeat

  std::int64_t group_bytes() const {
    if (group == Group::pair) return 2 * element_bytes(dtype);
    return group == Group::block ? block_bytes : repeat_bytes;
  }
  std::int64_t result_bytes() const {
    return (gives < Reduced::value ? 2 : 1) * element_bytes(dtype);
  }
  std::int64_t dst_pitch_bytes() const {
    return repeat_bytes / group_bytes() * result_bytes() * dst_repeat_stride;
  }
};

// The commonest Reduce: the first `lanes` lanes of repeat r become element r of `dst`.
struct WholeReduce {
  static Opcode opcode() { return {"WholeReduce", Pipe::vector}; }
  Arithmetic operation = Arithmetic::add;  // or maximum, or minimum
  DType dtype = DType::float32;
  LocalAddress dst = 0;
  Operand src;
  std::uint32_t repeats = 0;  // at most 255
  std::uint32_t lanes = 1;

  Reduce in_full() const { return {operation, dtype, dst, src, Lanes::leading(repeats, lanes)}; }
};

// CreateVecIndex: the values first, first + 1, ... as int16, int32, float16 or float32.
struct Iota {
  static Opcode opcode() { return {"Iota", Pipe::vector}; }
  LocalAddress dst = 0;
  std::uint32_t count = 0;
  std::int32_t first = 0;
  DType dtype = DType::int32;
  std::optional<Repeats> repeats;
};

using VectorInstruction =
    std::variant<Copy, CopyBlocks, Duplicate, BlockBroadcast, Gather, TransposeTile,
                 TransposeBlocks, Cast, Binary, BinaryScalar, MultiplyAdd, Unary, Compare, Select,
                 GatherMask, Reduce, WholeReduce, Iota>;

}  // namespace npusim::isa
