// An instruction on its way through a core.
#pragma once

#include <optional>
#include <string>

#include "npu_model/isa/core.hpp"

namespace npusim {

inline constexpr Cycles not_yet = -1;

struct Operation {
  Operation* next = nullptr;  // in whichever queue holds it
  isa::Pipe pipe = isa::Pipe::scalar;
  isa::SetAtomicAdd atomic;          // the mode when it was issued
  std::uint8_t turns = 1;            // the instructions that it stands for
  std::uint32_t operand_cycles = 0;  // scalar work that is part of issuing it
  std::int64_t number = 0;           // in its block's program order
  Cycles issued = not_yet;
  Cycles start = not_yet;
  Cycles end = not_yet;
  isa::Where where;
  isa::Instruction instruction;
};

// Other cores have run since a queued operation was written, so it has left the host's cache.
// Unless it is inlined, GCC drops the call as idle.
[[gnu::always_inline]] inline void prefetch(const Operation* operation) {
  if (operation == nullptr) return;
  const auto* bytes = reinterpret_cast<const char*>(operation);
  for (std::size_t at = 0; at < sizeof(Operation); at += 64) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Operation) - 1);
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
