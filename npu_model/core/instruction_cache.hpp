// A core's instruction cache. It holds the code of the kernels that ran last, as much as fits.
#pragma once

#include <algorithm>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/memory/memory_port.hpp"

namespace npusim {

class InstructionCache {
 public:
  InstructionCache(const Chip& chip, isa::CoreKind kind)
      : capacity_bytes_(
            (kind == isa::CoreKind::cube ? chip.icache_cube_kib : chip.icache_vector_kib) * kib),
        fetch_bytes_(chip.icache_fetch_bytes) {}

  void clear() { held_.clear(); }

  // Makes the program the latest, and returns how many bytes of its code were missing.
  std::int64_t admit(abi::ProgramId program, std::int64_t code_bytes, bool stays_warm) {
    const bool was_held = std::erase_if(held_, [&](Held each) { return each.id == program; }) > 0;
    const std::int64_t fitting_bytes = std::min(code_bytes, capacity_bytes_);
    held_.insert(held_.begin(), {program, fitting_bytes});
    std::int64_t total_bytes = 0;
    std::erase_if(held_, [&](Held each) { return (total_bytes += each.bytes) > capacity_bytes_; });
    return was_held || stays_warm ? code_bytes - fitting_bytes : code_bytes;
  }

  // Asks for all of it at once, as a launch's prefetch does. Returns when it is here, which is
  // known at once, since code is always in L2.
  Cycles fetch(std::int64_t bytes, TaskRecord& task) {
    if (bytes == 0) return 0;
    const RequestRun run{.bytes = static_cast<std::uint32_t>(fetch_bytes_),
                         .count = static_cast<std::uint32_t>(ceil_div(bytes, fetch_bytes_))};
    return *port.send(RequestKind::code_fetch, std::span(&run, 1), task);
  }

  MemoryPort port;

 private:
  struct Held {
    abi::ProgramId id;
    std::int64_t bytes;
  };

  std::int64_t capacity_bytes_;
  std::int64_t fetch_bytes_;
  std::vector<Held> held_;  // the latest first
};

}  // namespace npusim
