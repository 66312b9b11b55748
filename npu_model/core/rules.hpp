// The hardware's limits on instructions.
#pragma once

#include "npu_model/core/limits.hpp"
#include "npu_model/core/local_buffers.hpp"
#include "npu_model/memory/memory_map.hpp"
#include "npu_model/operation.hpp"

namespace npusim {

[[noreturn]] void refuse_pipe(isa::CoreKind kind, isa::Pipe pipe);

[[gnu::always_inline]] inline void require_pipe(isa::CoreKind kind, isa::Pipe pipe) {
  if (!has_pipe(kind, pipe)) refuse_pipe(kind, pipe);
}

[[gnu::always_inline]] inline void enforce_flag_rules(const isa::Flag& flag, isa::CoreKind kind,
                                                      const Chip& chip) {
  require_pipe(kind, flag.from);
  require_pipe(kind, flag.to);
  if (flag.from == flag.to) fail("a flag joins two different pipes");
  limits::within("the event id", flag.id, 0, chip.sync_flag_ids - 1);
}

// Throws, naming the rule, unless this core may run the operation and all that it touches exists.
// It also prepares those parts of the buffers.
void enforce_rules(Operation& operation, const Chip& chip, LocalBuffers& buffers,
                   MemoryMap& memory);

}  // namespace npusim
