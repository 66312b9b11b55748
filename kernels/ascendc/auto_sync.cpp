#include "kernels/ascendc/auto_sync.hpp"

#include <algorithm>

namespace npusim::ascendc {
namespace {

constexpr std::size_t most_ranges = 16;

isa::ByteRange hull_of(const isa::ByteRange& a, const isa::ByteRange& b) {
  if (a.begin == a.end) return b;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace

bool AutoSync::Ranges::meets(const isa::ByteRange& range) const {
  return std::ranges::any_of(ranges_, [&](const isa::ByteRange& it) { return it.meets(range); });
}

void AutoSync::Ranges::add(const isa::ByteRange& range) {
  const auto gap = [&](const isa::ByteRange& it) {
    const std::uint64_t begin = std::max(it.begin, range.begin);
    return begin - std::min({begin, it.end, range.end});
  };
  const auto nearest = std::ranges::min_element(ranges_, {}, gap);
  if (nearest != ranges_.end() && (gap(*nearest) == 0 || ranges_.size() == most_ranges)) {
    *nearest = hull_of(*nearest, range);
  } else {
    ranges_.push_back(range);
  }
}

AutoSync::Needs AutoSync::before_instruction(isa::Pipe pipe, std::span<const Touch> touches) {
  PipeState& state = state_of(pipe);
  const bool vector = pipe == isa::Pipe::vector;
  Needs needs;
  for (const Touch& touch : touches) {
    needs.flag_from_scalar |= state.scalar_writes.meets(touch.range);
    needs.vector_barrier |= vector && since_vector_barrier_.conflict_with(touch);
  }
  if (needs.flag_from_scalar) state.scalar_writes = {};
  if (needs.vector_barrier) since_vector_barrier_.clear();
  for (const Touch& touch : touches) {
    state.unawaited.add(touch);
    if (vector) since_vector_barrier_.add(touch);
  }
  state.all_before_a_flag = false;
  return needs;
}

unsigned AutoSync::before_scalar_access(const Touch& touch) {
  unsigned senders = 0;
  for (const isa::Pipe pipe : {isa::Pipe::mte2, isa::Pipe::vector, isa::Pipe::mte3}) {
    PipeState& state = state_of(pipe);
    if (state.unawaited.conflict_with(touch)) {
      senders |= 1U << isa::index_of(pipe);
      state.unawaited.clear();
    }
    if (touch.writes) state.scalar_writes = hull_of(state.scalar_writes, touch.range);
  }
  return senders;
}

void AutoSync::note_set(const isa::Flag& flag) {
  if (flag.to == isa::Pipe::scalar) state_of(flag.from).all_before_a_flag = true;
}

void AutoSync::note_wait(const isa::Flag& flag) {
  PipeState& sender = state_of(flag.from);
  if (flag.to == isa::Pipe::scalar && sender.all_before_a_flag) sender.unawaited.clear();
}

void AutoSync::note_barrier(std::optional<isa::Pipe> pipe) {
  if (pipe.value_or(isa::Pipe::vector) == isa::Pipe::vector) since_vector_barrier_.clear();
  if (pipe) return;
  for (PipeState& state : pipes_) {
    state.unawaited.clear();
    state.scalar_writes = {};
  }
}

}  // namespace npusim::ascendc
