// The vector calls that work lane by lane, as instructions.
#include <algorithm>
#include <cmath>

#include "kernels/ascendc/lanes.hpp"
#include "kernels/ascendc/numbers.hpp"
#include "kernels/ascendc/running_block.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::ascendc {
namespace {

// The RoundModes, as bits, with which the chip converts one type to another.
unsigned modes_of_cast(Type from, Type to) {
  using enum Type;
  constexpr unsigned none = 1;
  constexpr unsigned directed = 0b111110;
  constexpr unsigned odd = 1 << 6;
  const auto if_among = [to](std::initializer_list<Type> types, unsigned modes) {
    return std::ranges::count(types, to) > 0 ? modes : 0;
  };
  switch (from) {
    case int4:
    case int8:
    case uint8: return if_among({float16}, none);
    case int16: return if_among({float32}, none) | if_among({float16}, none | directed);
    case int32:
      return if_among({int16, int64}, none) | if_among({float32, float16}, none | directed);
    case int64: return if_among({int32}, none) | if_among({float32}, directed);
    case float16:
      return if_among({float32, int4, int8, uint8}, none) |
             if_among({int4, int8, uint8, int16, int32}, directed);
    case bfloat16: return if_among({float32}, none) | if_among({int32}, directed);
    case float32:
      return if_among({int16, int32, int64, bfloat16, float32}, directed) |
             if_among({float16}, none | directed | odd);
    default: return 0;
  }
}

class LaneCall {
 public:
  LaneCall(Block& block, const VectorCall& call)
      : block_(block),
        call_(call),
        lanes_(lanes_of(block.modes, call.mask)),
        dtype_(dtype_of(call.from)),
        size_(static_cast<std::uint8_t>(element_bytes(dtype_))) {}

  void issue() const {
    using isa::Arithmetic;
    using isa::UnaryFunction;
    if (lanes_.count == 0 && lanes_.repeats == 0) return;
    switch (call_.function) {
      case Function::add: return combine(Arithmetic::add, dtype_);
      case Function::subtract: return combine(Arithmetic::subtract, dtype_);
      case Function::multiply: return combine(Arithmetic::multiply, dtype_);
      case Function::divide: return combine(Arithmetic::divide, dtype_);
      case Function::maximum: return combine(Arithmetic::maximum, dtype_);
      case Function::minimum: return combine(Arithmetic::minimum, dtype_);
      case Function::leaky_relu: return combine(Arithmetic::leaky_relu, dtype_);
      case Function::bit_and: return combine(Arithmetic::bit_and, as_bits());
      case Function::bit_or: return combine(Arithmetic::bit_or, as_bits());
      case Function::shift_left: return combine(Arithmetic::shift_left, as_signed());
      case Function::shift_right:
        return combine(
            as_signed() == dtype_ ? Arithmetic::shift_right_signed : Arithmetic::shift_right,
            as_signed());
      case Function::absolute: return apply(UnaryFunction::absolute, dtype_);
      case Function::exponential: return apply(UnaryFunction::exponential, dtype_);
      case Function::logarithm: return apply(UnaryFunction::logarithm, dtype_);
      case Function::square_root: return apply(UnaryFunction::square_root, dtype_);
      case Function::reciprocal: return apply(UnaryFunction::reciprocal, dtype_);
      case Function::reciprocal_square_root:
        return apply(UnaryFunction::reciprocal_square_root, dtype_);
      case Function::bit_not: return apply(UnaryFunction::bit_not, as_bits());
      case Function::add_product:
      case Function::scale_and_add: return multiply_add();
      case Function::copy: return copy();
      case Function::duplicate:
        return block_.issue(isa::Duplicate{operand_of(call_.dst), lanes_,
                                           static_cast<std::uint32_t>(call_.number), size_});
      case Function::index: return count_up();
      case Function::cast: return cast();
      case Function::compare: return compare();
      case Function::select: return select();
    }
  }

 private:
  // As the stock operators do, which the vendor wrote with these calls.
  bool has_infinity() const { return block_.core.chip().vector_has_infinity_mode; }
  // Bit operations have lanes of 16 bits, even in wider tensors.
  DType as_bits() const { return size_ == 1 ? dtype_ : DType::int16; }
  DType as_signed() const {
    return dtype_ == DType::uint16 ? DType::int16 : dtype_ == DType::uint32 ? DType::int32 : dtype_;
  }
  std::optional<double> number() const {
    return call_.takes_number ? std::optional(number_in(call_.number, call_.from)) : std::nullopt;
  }
  // With a count, operands of any width are dense.
  std::optional<isa::Repeats> repeats() const {
    if (call_.mask.form == Mask::Form::count) return std::nullopt;
    const auto strides = [](const Place& place) {
      return isa::Strides{place.block_stride, place.repeat_stride};
    };
    return isa::Repeats{lanes_, strides(call_.dst), {strides(call_.left), strides(call_.right)}};
  }

  void combine(isa::Arithmetic operation, DType dtype) const {
    const isa::Operand dst = operand_of(call_.dst);
    const isa::Operand left = operand_of(call_.left);
    if (call_.takes_number) {
      return block_.issue(
          isa::BinaryScalar{operation, dtype, dst, left, *number(), lanes_, has_infinity()});
    }
    block_.issue(
        isa::Binary{operation, dtype, dst, left, operand_of(call_.right), lanes_, has_infinity()});
  }

  void apply(isa::UnaryFunction function, DType dtype) const {
    block_.issue(isa::Unary{function, dtype, operand_of(call_.dst), operand_of(call_.left), lanes_,
                            has_infinity()});
  }

  void multiply_add() const {
    block_.issue(isa::MultiplyAdd{dtype_of(call_.to), dtype_, call_.dst.address, call_.left.address,
                                  call_.right.address, lanes_.count,
                                  call_.function == Function::scale_and_add, number(), repeats(),
                                  has_infinity()});
  }

  // In counter mode each repeat has that many lanes.
  void copy() const {
    isa::Copy copy{operand_of(call_.dst), operand_of(call_.left), lanes_, size_};
    if (!block_.modes.mask_counts) return block_.issue(copy);
    const std::int64_t most = isa::repeat_bytes / size_;
    for (std::int64_t left = std::min<std::int64_t>(lanes_.count, mib); left > 0; left -= most) {
      copy.lanes = isa::Lanes::leading(call_.mask.repeats, left);
      block_.issue(copy);
      copy.dst.address += copy.dst.block_stride * isa::repeat_bytes;
      copy.src.address += copy.src.block_stride * isa::repeat_bytes;
    }
  }

  void count_up() const {
    const double first = *number();
    const bool is_whole = first == std::trunc(first) && std::abs(first) <= INT32_MAX;
    block_.issue(isa::Iota{call_.dst.address, lanes_.count,
                           is_whole ? static_cast<std::int32_t>(first) : 0, dtype_, repeats()});
    if (is_whole) return;
    const isa::Operand dst = operand_of(call_.dst);
    block_.barrier(isa::Pipe::vector);
    block_.issue(isa::BinaryScalar{isa::Arithmetic::add, dtype_, dst, dst, first, lanes_});
  }

  void cast() const {
    constexpr std::array mode_names{"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    const unsigned modes = modes_of_cast(call_.from, call_.to);
    if (call_.mode >= mode_names.size() || (modes >> call_.mode & 1) == 0) {
      const auto name = [](Type it) {
        return it == Type::int4 ? "int4" : dtype_name(dtype_of(it));
      };
      std::string offered;
      for (std::size_t mode = 0; mode < mode_names.size(); ++mode) {
        if ((modes >> mode & 1) != 0) offered += fmt::format(" CAST_{}", mode_names[mode]);
      }
      block_.refuse("Cast", "the chip converts {} to {} {}{}", name(call_.from), name(call_.to),
                    modes == 0 ? "only by way of another type" : "only with", offered);
    }
    const bool scales = call_.from == Type::int32 && call_.to == Type::float16;
    block_.issue(isa::Cast{
        .dst = call_.dst.address,
        .src = call_.left.address,
        .count = lanes_.count,
        .to = dtype_of(call_.to),
        .from = dtype_,
        .rounding = call_.mode == 0 ? std::nullopt : std::optional(isa::Rounding{call_.mode}),
        .scale = scales ? block_.modes.cast_scale : 1,
        .int8_is_int4 = call_.from == Type::int4 || call_.to == Type::int4,
        .repeats = repeats()});
  }

  // It has no mask.
  void compare() const {
    if (std::int64_t{lanes_.count} * size_ % isa::repeat_bytes != 0) {
      block_.refuse(call_.name, "the count is {}, and must fill whole repeats of {} elements",
                    lanes_.count, isa::repeat_bytes / size_);
    }
    std::optional<isa::Repeats> whole = repeats();
    if (whole && lanes_.count == 0) whole->lanes = isa::Lanes::leading(lanes_.repeats);
    block_.issue(isa::Compare{isa::Relation{call_.mode}, dtype_, call_.dst.address,
                              call_.left.address, call_.right.address, lanes_.count, number(),
                              whole});
  }

  void select() const {
    const auto other = static_cast<std::uint32_t>(call_.number);
    block_.issue(isa::Select{
        call_.dst.address, call_.bits, call_.left.address, call_.right.address, lanes_.count, size_,
        call_.takes_number ? std::optional(other) : std::nullopt, call_.mode == 0, repeats()});
  }

  Block& block_;
  const VectorCall& call_;
  isa::Lanes lanes_;
  DType dtype_;
  std::uint8_t size_;
};

}  // namespace

void compute(VectorCall call) noexcept {
  NPUSIM_SERVE(operands, block.buffers.named_buffer = call.dst.buffer;
               LaneCall(block, call).issue());
}

}  // namespace npusim::ascendc
