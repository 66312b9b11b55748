// What travels in the argument buffer to a compiled kernel, and the device code that unpacks it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/ascendc/include/npusim/calls.h"
#include "npu_model/isa/core.hpp"

namespace npusim::ascendc {

// The first 16 MiB of an operator's workspace are the library's.
inline constexpr std::int64_t reserved_workspace_bytes = 16 * mib;
inline constexpr std::size_t max_operands = 64;

// The whole buffer of a launch by <<<>>>.
std::vector<std::byte> launch_arguments(const KernelLaunch& launch, DeviceAddress sync_unit);
void run_launched_block(isa::Core& core);

// Where an operator's kernel finds one of its operands.
struct OperandPlace {
  enum class Kind : std::uint16_t { absent, slot, constant };
  Kind kind = Kind::absent;
  std::uint16_t number = 0;  // of the slot, or the offset from the project's tiling data
};

// An operator's slots are the sync address, its buffers, the workspace and this tiling data.
std::vector<std::byte> operator_tiling(const OperatorEntry& entry, std::uint64_t key,
                                       std::span<const OperandPlace> operands,
                                       std::span<const std::byte> data);
void run_operator_block(isa::Core& core);

}  // namespace npusim::ascendc
