// What the move instructions do to memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "npu_model/core/local_buffers.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

// Carries out a whole MoveInstruction.
void move_bytes(const Operation& operation, MemoryMap& memory, LocalBuffers& buffers);

// Writes to device memory, or adds whole elements to it.
void write_or_add(Allocation& allocation, DeviceAddress address, const std::byte* in,
                  std::int64_t bytes, isa::SetAtomicAdd atomic);

}  // namespace npusim
