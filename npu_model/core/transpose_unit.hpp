// The vector pipe's 16x16 transpose unit: its interface, which RTL shares, and its model.
#pragma once

#include <cstddef>

#include "npu_model/core/ub_banks.hpp"

namespace npusim {

isa::TransposeBlocks as_blocks(const isa::TransposeTile& tile);
void transpose_bytes(const isa::TransposeBlocks& instruction, std::byte* ub);

class TransposeUnit {
 public:
  virtual ~TransposeUnit() = default;

  // Runs one instruction from `start` on, and returns the cycles for which it occupies the unit.
  // `ub` is null when no bytes move. An Error becomes the core's fault.
  virtual Cycles submit(const isa::TransposeBlocks& instruction, std::byte* ub, Cycles start) = 0;

  // As MoveEngine::reset.
  virtual void reset() = 0;
};

// At transaction level, the banks of the unified buffer set the pace.
class BankedTransposeUnit final : public TransposeUnit {
 public:
  explicit BankedTransposeUnit(const Chip& chip) : chip_(chip) {}

  Cycles submit(const isa::TransposeBlocks& instruction, std::byte* ub, Cycles /*start*/) override {
    if (ub != nullptr) transpose_bytes(instruction, ub);
    return transpose_occupancy(instruction, chip_).cycles;
  }
  void reset() override {}

 private:
  const Chip& chip_;
};

}  // namespace npusim
