// The reductions: one instruction each, or for a whole tensor a tree of them.
#include "kernels/ascendc/lanes.hpp"
#include "kernels/ascendc/numbers.hpp"
#include "kernels/ascendc/running_block.hpp"

namespace npusim::ascendc {
namespace {

isa::Reduce instruction_of(Block& block, const Reduction& call) {
  if (isa::Reduced{call.gives} == isa::Reduced::index && call.type == Type::float16) {
    block.refuse(call.name, "npusim lacks ORDER_ONLY_INDEX for half; take the value too");
  }
  return {combination_of(call.function),
          dtype_of(call.type),
          call.dst,
          operand_of(call.src),
          lanes_of(block.modes, call.mask),
          isa::Reduce::Group{call.group},
          isa::Reduced{call.gives},
          call.dst_repeat_stride};
}

class ReductionTree {
 public:
  ReductionTree(Block& block, const Reduction& call)
      : block_(block),
        first_(instruction_of(block, call)),
        size_(element_bytes(first_.dtype)),
        lanes_(isa::repeat_bytes / size_) {}

  // Each level leaves a result for each of its repeats, which the next reduces in place.
  void reduce_values(isa::LocalAddress scratch) {
    isa::Reduce level = first_;
    for (std::int64_t results = repeats_of(level.lanes, size_); results > 1;) {
      level.dst = scratch;
      issue_in_parts(level);
      block_.barrier(isa::Pipe::vector);
      level.src = {scratch};
      level.lanes = isa::Lanes::counted(results);
      results = ceil_div(results, lanes_);
    }
    level.dst = first_.dst;
    issue_in_parts(level);
  }

  // The levels lie one after another, and the scalar unit follows their indices back.
  void reduce_with_index(isa::LocalAddress scratch) {
    std::int64_t results = repeats_of(first_.lanes, size_);
    if (results <= 1) return block_.issue(first_);
    isa::Reduce level = first_;
    level.dst = scratch;
    issue_in_parts(level);
    std::vector<isa::LocalAddress> levels{scratch};
    for (; results > 1; results = ceil_div(2 * results, lanes_)) {
      block_.barrier(isa::Pipe::vector);
      levels.push_back(levels.back() + round_up(2 * results * size_, isa::block_bytes));
      reduce_even_lanes(levels[levels.size() - 2], levels.back(), 2 * results);
    }
    block_.pass(isa::Pipe::vector, isa::Pipe::scalar);
    const std::uint64_t value = element_at(levels.back());
    std::int64_t result = 0;
    for (; levels.size() > 1; levels.pop_back()) {
      result = (result * lanes_ + element_at(levels.back() + (2 * result + 1) * size_)) / 2;
    }
    const std::uint64_t index = result * first_.src.repeat_stride * isa::block_bytes / size_ +
                                element_at(scratch + (2 * result + 1) * size_);
    const std::uint64_t pair = value | index << 8 * size_;
    block_.sync_scalar(ub_window + first_.dst, 2 * size_, true);
    block_.write(ub_window + first_.dst, std::as_bytes(std::span(&pair, 1)).first(2 * size_));
    block_.pass(isa::Pipe::scalar, isa::Pipe::vector);
  }

 private:
  void issue_in_parts(isa::Reduce level) {
    if (level.lanes.repeats == 0) return block_.issue(level);
    if (level.lanes.repeats > mib) block_.refuse("a reduction", "its repeat count is negative");
    for (std::int64_t left = level.lanes.repeats; left > 0; left -= isa::max_repeats) {
      level.lanes.repeats = std::min(left, isa::max_repeats);
      block_.issue(level);
      level.dst += isa::max_repeats * level.dst_pitch_bytes();
      level.src.address += isa::max_repeats * level.src.repeat_stride * isa::block_bytes;
    }
  }

  void reduce_even_lanes(isa::LocalAddress from, isa::LocalAddress to, std::int64_t elements) {
    const auto part = [&](std::int64_t first_repeat, std::int64_t repeats, std::int64_t lanes) {
      if (repeats == 0 || lanes == 0) return;
      isa::Reduce level = first_;
      level.dst = to + first_repeat * level.dst_pitch_bytes();
      level.src = {static_cast<isa::LocalAddress>(from + first_repeat * isa::repeat_bytes)};
      level.lanes = isa::Lanes::leading(repeats, lanes);
      for (std::uint64_t& word : level.lanes.mask) word &= 0x5555555555555555;
      issue_in_parts(level);
    };
    part(0, elements / lanes_, lanes_);
    part(elements / lanes_, 1, elements % lanes_);
  }

  std::uint64_t element_at(std::uint64_t address) {
    std::uint64_t bits = 0;
    block_.charge_basic_blocks(1);
    block_.read(ub_window + address, std::as_writable_bytes(std::span(&bits, 1)).first(size_));
    return bits;
  }

  Block& block_;
  isa::Reduce first_;
  std::int64_t size_;
  std::int64_t lanes_;
};

void issue_tree(Block& block, const Reduction& call, std::uint32_t scratch) {
  ReductionTree tree(block, call);
  isa::Reduced{call.gives} == isa::Reduced::value ? tree.reduce_values(scratch)
                                                  : tree.reduce_with_index(scratch);
}

}  // namespace

void reduce(Reduction call) noexcept {
  NPUSIM_SERVE(operands, block.issue(instruction_of(block, call)));
}
void reduce_all(Reduction call, std::uint32_t scratch) noexcept {
  NPUSIM_SERVE(operands, issue_tree(block, call, scratch));
}

}  // namespace npusim::ascendc
