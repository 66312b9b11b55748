// The event ids of each pair of pipes: which are taken, and which flags await their wait.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "npu_model/isa/core.hpp"

namespace npusim::ascendc {

class Block;

// `call` names the caller in a fault.
class Events {
 public:
  explicit Events(Block& block) : block_(block) {}

  isa::Flag lowest_free(std::string_view call, isa::Pipe from, isa::Pipe to) const;
  isa::Flag take(std::string_view call, isa::Pipe from, isa::Pipe to);
  void release(const isa::Flag& flag) { state_of(flag).taken = false; }

  void set(std::string_view call, const isa::Flag& flag);
  void wait(const isa::Flag& flag);

  static constexpr std::size_t ids = 8;

 private:
  static constexpr std::size_t pipes = isa::index_of(isa::Pipe::mte3) + 1;
  struct State {
    bool taken = false;
    std::int32_t sets_ahead = 0;  // of the waits, in the order of issue
    isa::Where last_set;
  };

  static std::size_t index_of(const isa::Flag& flag) {
    return (isa::index_of(flag.from) * pipes + isa::index_of(flag.to)) * ids + flag.id;
  }
  State& state_of(const isa::Flag& flag) { return states_.at(index_of(flag)); }

  Block& block_;
  std::array<State, pipes * pipes * ids> states_{};
};

}  // namespace npusim::ascendc
