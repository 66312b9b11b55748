// An instruction on its way through a core.
#pragma once

#include <optional>
#include <string>

#include "npu_model/isa/core.hpp"

namespace npusim {

inline constexpr Cycles not_yet = -1;

// How a pipe treats an instruction.
enum class Action : std::uint8_t {
  set_flag,
  wait_flag,
  barrier,
  signal,
  move,
  vector,
  cube,
  scalar
};

// Most operations are flags, for which a core looks only at the first of the host's cache lines.
struct alignas(64) Operation {
  Operation* next = nullptr;  // in whichever queue holds it
  Cycles issued = not_yet;
  Cycles start = not_yet;
  Cycles end = not_yet;
  std::uint32_t operand_cycles = 0;  // scalar work that is part of issuing it
  isa::Pipe pipe = isa::Pipe::scalar;
  Action action = Action::scalar;
  std::uint8_t turns = 1;  // the instructions that it stands for
  isa::Flag flag;          // that it sets or waits for
  // From the first byte that it writes in the staging buffer to past the last; known once issued.
  isa::LocalAddress written_begin = 0;
  isa::LocalAddress written_end = 0;
  isa::SetAtomicAdd atomic;  // the mode when it was issued
  std::int64_t number = 0;   // in its block's program order
  isa::Where where;
  isa::Instruction instruction;
};

// Other cores have run since a queued operation was written, so it has left the host's cache.
// Unless it is inlined, GCC drops the call as idle.
[[gnu::always_inline]] inline void prefetch(const Operation* operation) {
  if (operation == nullptr) return;
  const auto* bytes = reinterpret_cast<const char*>(operation);
#pragma GCC unroll 4
  for (std::size_t at = 0; at < sizeof(Operation); at += 64) __builtin_prefetch(bytes + at);
}

class OperationQueue {
 public:
  bool empty() const { return front_ == nullptr; }
  Operation* front() const { return front_; }

  void push(Operation* operation) {
    operation->next = nullptr;
    (front_ == nullptr ? front_ : back_->next) = operation;
    back_ = operation;
  }

  Operation* pop() {
    Operation* operation = front_;
    front_ = operation->next;
    return operation;
  }

 private:
  Operation* front_ = nullptr;
  Operation* back_ = nullptr;
};

struct CoreId {
  isa::CoreKind kind = isa::CoreKind::vector;
  std::int64_t index = 0;   // among its kind
  std::int64_t number = 0;  // among all cores, vector cores first
};

// "Load(4 x 64 B from ... to ...) at kernel.cpp:42".
std::string describe(const Operation& operation);
std::string describe(isa::Where where);
// "vector core 3, block 7".
std::string describe(const CoreId& core, const isa::BlockInfo& block);

}  // namespace npusim
