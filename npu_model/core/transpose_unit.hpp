// The interface of the vector pipe's 16x16 transpose unit, for the model and RTL alike.
#pragma once

#include <cstddef>

#include "base/units.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

class TransposeUnit {
 public:
  virtual ~TransposeUnit() = default;

  // Runs one instruction from `start` on, and returns the cycles for which it occupies the unit.
  // `ub` is null when no bytes move. An Error becomes the core's fault.
  virtual Cycles submit(const isa::TransposeBlocks& instruction, std::byte* ub, Cycles start) = 0;

  // As MoveEngine::reset.
  virtual void reset() = 0;
};

}  // namespace npusim
