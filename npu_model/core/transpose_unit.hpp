// The interface of the vector pipe's 16x16 transpose unit, for the model and RTL alike.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "base/units.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim {

class TransposeUnit {
 public:
  // Takes the cycles for which the instruction occupied the unit, no later than they end.
  using Done = std::function<void(Cycles occupied)>;

  virtual ~TransposeUnit() = default;

  // Runs one instruction from `start` on. `ub` is null when no bytes move. A unit either returns
  // the cycles at once, or returns nothing and later calls `done` from its own process.
  virtual std::optional<Cycles> submit(const isa::TransposeBlocks& instruction, std::byte* ub,
                                       Cycles start, const Done& done) = 0;

  // As MoveEngine::reset.
  virtual void reset() = 0;
};

}  // namespace npusim
