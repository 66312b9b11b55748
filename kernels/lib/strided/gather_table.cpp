// The table of offsets through which Gather turns a tile's input buffer into its output buffer.
#include <bit>
#include "kernels/lib/strided/reorder.hpp"

namespace npusim::kernels {
namespace {

using isa::Arithmetic;
using isa::LocalAddress;

constexpr std::int64_t entry_bytes = 4;

class TableBuilder {
 public:
  TableBuilder(TileCore io, const CopyPlan& plan, LocalAddress table)
      : io_(io), plan_(plan), table_(table), entries_(plan.out_pitch / plan.unit_bytes) {}

  // Entry i of the first burst is linear in i / p, for the period p of each of its axes.
  void first_burst(const Box& burst) {
    const auto term = static_cast<LocalAddress>(table_ + entries_of(plan_.out_bytes) * entry_bytes);
    count_up(table_);
    std::int64_t passed = 0;
    for (const Loop& loop : burst.loops()) {
      const std::int64_t jump = loop.src - passed;
      passed = loop.src * loop.count;
      if (loop.dst == plan_.unit_bytes) {
        apply(Arithmetic::multiply, table_, table_, jump);
        continue;
      }
      const auto period = static_cast<std::uint64_t>(loop.dst / plan_.unit_bytes);
      const std::int64_t shift = std::bit_width((max_gather_entries - 1) * std::bit_ceil(period));
      count_up(term);
      apply(Arithmetic::multiply, term, term,
            ceil_div(std::int64_t{1} << shift, static_cast<std::int64_t>(period)));
      apply(Arithmetic::shift_right, term, term, shift);
      apply(Arithmetic::multiply, term, term, jump);
      issue(isa::Binary{Arithmetic::add, DType::int32, {table_}, {table_}, {term}, lanes()});
    }
    if (plan_.in_origin != 0) apply(Arithmetic::add, table_, table_, plan_.in_origin);
  }

  // Each further axis repeats the table so far, doubling it with every instruction.
  void repeat_along(const Loop& loop) {
    const std::int64_t slab = entries_;
    for (std::int64_t done = 1; done < loop.count; done *= 2) {
      entries_ = slab * std::min(done, loop.count - done);
      apply(Arithmetic::add, table_ + done * slab * entry_bytes, table_, done * loop.src);
    }
    entries_ = slab * loop.count;
  }

  // Entries between bursts are never stored, but must still point into the buffer.
  void clamp() {
    apply(Arithmetic::maximum, table_, table_, 0);
    apply(Arithmetic::minimum, table_, table_, plan_.in_bytes - plan_.unit_bytes);
  }

 private:
  std::int64_t entries_of(std::int64_t bytes) const { return bytes / plan_.unit_bytes; }
  isa::Lanes lanes() const { return isa::Lanes::counted(entries_); }

  void issue(const isa::Instruction& instruction) {
    io_.issue(instruction);
    io_.core.barrier(isa::Pipe::vector);
  }
  void count_up(LocalAddress dst) { issue(isa::Iota{dst, static_cast<std::uint32_t>(entries_)}); }
  void apply(Arithmetic operation, LocalAddress dst, LocalAddress src, std::int64_t number) {
    issue(isa::BinaryScalar{
        operation, DType::int32, {dst}, {src}, static_cast<double>(number), lanes()});
  }

  TileCore io_;
  const CopyPlan& plan_;
  LocalAddress table_;
  std::int64_t entries_;
};

// The axes within a burst of the output buffer, or those across bursts, from the input buffer to
// it.
Box table_axes(const CopyPlan& plan, bool within_burst) {
  Box box(0);
  if (within_burst)
    box.add({plan.inner_bytes() / plan.unit_bytes, plan.unit_bytes, plan.unit_bytes});
  for (const CopyAxis& axis : plan.axes().subspan(1)) {
    if (axis.out != 0 && (axis.out_burst != 0) == within_burst) {
      box.add({axis.split.tile, axis.in, axis.out});
    }
  }
  box.merge();
  return box;
}

}  // namespace

std::int64_t gather_table_bytes(const CopyPlan& plan) {
  return (plan.out_bytes + plan.out_pitch) / plan.unit_bytes * entry_bytes;
}

void build_gather_table(TileCore io, const CopyPlan& plan, LocalAddress table) {
  TableBuilder builder(io, plan, table);
  Box burst = table_axes(plan, true);
  // A burst of one unit has no axis, and any multiple of the unit will do past it.
  if (burst.loops().empty()) burst.add({2, 0, plan.unit_bytes});
  builder.first_burst(burst);
  const Box across = table_axes(plan, false);
  for (const Loop& loop : across.loops()) builder.repeat_along(loop);
  builder.clamp();
}

double gather_table_cycles(const Chip& chip, const CopyPlan& plan) {
  const auto pass = [&](std::int64_t bytes) {
    return chip.vector_head_cycles + bytes / plan.unit_bytes * entry_bytes / isa::repeat_bytes;
  };
  const std::int64_t burst_axes = std::ssize(table_axes(plan, true).loops());
  const std::int64_t doublings =
      std::bit_width(static_cast<std::uint32_t>(plan.out_bytes / plan.out_pitch));
  return static_cast<double>(std::max<std::int64_t>(5 * burst_axes - 3, 2) * pass(plan.out_pitch) +
                             doublings * pass(0) + 3 * pass(plan.out_bytes));
}

}  // namespace npusim::kernels
