// The hardware's limits on instructions.
#pragma once

#include "npu_model/core/local_buffers.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

// Throws, naming the rule, unless this core may run the operation and all that it touches exists.
// It also prepares those parts of the buffers.
void enforce_rules(Operation& operation, const Chip& chip, LocalBuffers& buffers,
                   MemoryMap& memory);

}  // namespace npusim
