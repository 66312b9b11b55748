// The transaction-level transpose unit: the banks of the unified buffer set its pace.
#pragma once

#include "npu_model/core/transpose_bytes.hpp"
#include "npu_model/core/transpose_unit.hpp"
#include "npu_model/core/vector_timing.hpp"

namespace npusim {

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
