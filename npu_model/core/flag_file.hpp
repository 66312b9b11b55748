// A core's one-bit flags, with the times at which they changed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "base/error.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

class FlagFile {
 public:
  static constexpr std::size_t ids = 8;
  static constexpr std::size_t count = isa::pipe_count * isa::pipe_count * ids;
  static std::size_t index_of(const isa::Flag& flag) {
    return (isa::index_of(flag.from) * isa::pipe_count + isa::index_of(flag.to)) * ids + flag.id;
  }

  void clear() {
    for (; pairs_ != 0; pairs_ &= pairs_ - 1) {
      std::fill_n(&states_[std::countr_zero(pairs_) * ids], ids, State{});
    }
    set_count_ = 0;
  }

  // Returns when it is set: `not_yet` while the set before this one has not been waited for. The
  // pipes are evaluated one at a time, so that wait may yet turn out to be earlier.
  Cycles try_set(const Operation& set, Cycles at) {
    State& state = states_[index_of(set.flag)];
    if (state.set_at != not_yet) return not_yet;
    if (at < state.cleared_at && !std::get<isa::SetFlag>(set.instruction).patient) {
      fail("the flag is set twice, with no wait between");
    }
    state.set_at = std::max(at, state.cleared_at);
    state.where = set.where;
    pairs_ |= std::uint64_t{1} << index_of(set.flag) / ids;
    ++set_count_;
    return state.set_at;
  }

  // Clears the flag for a pipe that waits from `reached` on, and returns when it was set, if it is.
  Cycles try_take(const isa::Flag& flag, Cycles reached) {
    State& state = states_[index_of(flag)];
    if (state.set_at == not_yet) return not_yet;
    const Cycles set_at = state.set_at;
    state.cleared_at = std::max(set_at, reached);
    state.set_at = not_yet;
    --set_count_;
    return set_at;
  }

  // The set of a flag that nothing has waited for.
  std::optional<Operation> left_set() const {
    if (set_count_ == 0) return std::nullopt;
    const auto is_set = [](const State& state) { return state.set_at != not_yet; };
    const std::size_t index = std::ranges::find_if(states_, is_set) - states_.begin();
    const isa::Flag flag{isa::all_pipes.at(index / ids / isa::pipe_count),
                         isa::all_pipes.at(index / ids % isa::pipe_count),
                         static_cast<std::uint8_t>(index % ids)};
    return Operation{
        .pipe = flag.from, .where = states_[index].where, .instruction = isa::SetFlag{flag}};
  }

 private:
  struct State {
    Cycles set_at = not_yet;
    Cycles cleared_at = 0;
    isa::Where where;
  };

  std::array<State, count> states_{};
  std::uint64_t pairs_ = 0;  // a bit for each pair of pipes whose flags have been used
  int set_count_ = 0;
};

}  // namespace npusim
