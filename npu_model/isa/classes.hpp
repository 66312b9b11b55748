// Classes of instructions that the model treats alike.
#pragma once

#include "npu_model/isa/instruction.hpp"

namespace npusim::isa {

template <class... Kinds>
constexpr bool is_one_of(const Instruction& instruction) {
  return (std::holds_alternative<Kinds>(instruction) || ...);
}

// Runs on a move engine.
constexpr bool is_move(const Instruction& instruction) {
  return is_one_of<Load, LoadNd, Store, LoadMatrix, StoreMatrix>(instruction);
}

}  // namespace npusim::isa
