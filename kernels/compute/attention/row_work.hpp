// Attention's vector work on dense rows of float32: the passes of a softmax, each of its real size.
// Rows are folded, and their statistics kept, with no regard to which value belongs to which row.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/compute/attention/attention_plan.hpp"

namespace npusim::kernels {

// Each call ends with a barrier.
class RowWork {
 public:
  using Address = isa::LocalAddress;
  static constexpr Address statistic_blocks = 0;
  static constexpr Address statistics = most_tile_queries * isa::block_bytes;
  static constexpr Address intermediates = statistics_bytes;

  RowWork(TileCore io, std::int64_t rows, std::int64_t pitch)
      : io_(io), rows_(rows), pitch_(pitch) {}

  std::uint32_t elements() const { return static_cast<std::uint32_t>(rows_ * pitch_); }

  void issue(const isa::Instruction& instruction,
             isa::Core::Where where = isa::Core::Where::current()) const {
    io_.issue(instruction, where);
    io_.core.barrier(isa::Pipe::vector, where);
  }
  void scale(Address values, double factor) const {
    issue(isa::BinaryScalar{isa::Arithmetic::multiply, floats, {values}, {values}, factor, all()});
  }
  void exponentiate(Address values) const {
    issue(isa::Unary{isa::UnaryFunction::exponential, floats, {values}, {values}, all()});
  }
  void combine(isa::Arithmetic operation, Address values, Address others) const {
    issue(isa::Binary{operation, floats, {values}, {values}, {others}, all()});
  }
  void convert(Address to, DType dtype, Address values) const {
    issue(isa::Cast{to, values, elements(), dtype, floats});
  }

  // Halves the rows until each is one repeat, and reduces that to a statistic.
  void reduce(isa::Arithmetic operation, Address values) const {
    std::int64_t width = pitch_;
    for (; width > lanes; values = intermediates) {
      const std::int64_t half = round_down(width / 2, floats_per_block);
      const auto upper = static_cast<Address>(values + rows_ * (width - half) * 4);
      issue(isa::Binary{operation,
                        floats,
                        {intermediates},
                        {values},
                        {upper},
                        isa::Lanes::counted(rows_ * half)});
      width -= half;
    }
    issue(isa::WholeReduce{operation,
                           floats,
                           statistics,
                           {values, 1, blocks_in(width)},
                           static_cast<std::uint32_t>(rows_),
                           static_cast<std::uint32_t>(width)});
  }

  // With each row's statistic: an instruction for each row, or for each repeat's worth of columns.
  void apply_statistics(isa::Arithmetic operation, Address values) const {
    issue(isa::BlockBroadcast{{statistic_blocks},
                              statistics,
                              static_cast<std::uint32_t>(ceil_div(rows_, isa::blocks_per_repeat)),
                              4});
    const auto apply = [&](std::int64_t skipped, std::uint32_t stride,
                           const isa::Operand& statistic, const isa::Lanes& enabled) {
      const isa::Operand part{static_cast<Address>(values + skipped * 4), 1, stride};
      io_.issue(isa::Binary{operation, floats, part, part, statistic, enabled});
    };
    if (pitch_ <= rows_ * lanes && blocks_in(pitch_) <= isa::max_repeats) {
      for (std::int64_t column = 0; column < pitch_; column += lanes) {
        apply(column, blocks_in(pitch_), {statistic_blocks, 0, 1},
              isa::Lanes::leading(rows_, pitch_ - column));
      }
    } else {
      for (std::int64_t row = 0; row < rows_; ++row) {
        apply(row * pitch_, isa::blocks_per_repeat,
              {static_cast<Address>(row * isa::block_bytes), 0, 0}, isa::Lanes::counted(pitch_));
      }
    }
    io_.core.barrier(isa::Pipe::vector);
  }

 private:
  static constexpr DType floats = DType::float32;
  static constexpr std::int64_t lanes = isa::repeat_bytes / 4;
  static constexpr std::int64_t floats_per_block = isa::block_bytes / 4;

  static std::uint32_t blocks_in(std::int64_t count) {
    return static_cast<std::uint32_t>(count / floats_per_block);
  }
  isa::Lanes all() const { return isa::Lanes::counted(elements()); }

  TileCore io_;
  std::int64_t rows_;
  std::int64_t pitch_;
};

}  // namespace npusim::kernels
