// An instruction on its way through a core.
#pragma once

#include <optional>
#include <source_location>

#include "npu_model/isa/instruction.hpp"

namespace npusim {

inline constexpr Cycles not_yet = -1;

struct Operation {
  Operation* next = nullptr;  // in whichever queue holds it
  isa::Pipe pipe = isa::Pipe::scalar;
  std::optional<DType> atomic_add;  // the mode when it was issued
  std::int64_t number = 0;          // in its block's program order
  Cycles issued = not_yet;
  Cycles start = not_yet;
  Cycles end = not_yet;
  std::source_location where;
  isa::Instruction instruction;
};

}  // namespace npusim
