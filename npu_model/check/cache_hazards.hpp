// Finds what goes wrong because a core's cached scalar accesses work on its own copies of lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "npu_model/check/memory_history.hpp"
#include "npu_model/core/cached_lines.hpp"
#include "npu_model/operation.hpp"

namespace npusim::check {

// Each call throws for a hazard.
class CacheHazards {
 public:
  CacheHazards(MemoryMap& memory, MemoryHistory& history) : memory_(memory), history_(history) {}

  // For each access of a core to device memory, before it enters the history.
  void access(const Operation& operation, const isa::Access& access, const AccessRecord& record,
              const Timestamp& stamp);
  void read(const CachedLine& line, std::uint64_t mask) const;
  void written_back(const CachedLine& line, Position at);
  void task_finished(const TaskId& task);
  void clear() { dirty_.clear(); }

 private:
  struct DirtyLine {
    AccessRecord first_write;
    std::uint64_t mask = 0;
    std::optional<Position> gone_back;  // in the block of the first write
  };

  void refuse_other_writers(DeviceAddress line, const Timestamp& stamp);
  // The first of these bytes that the core has not written, and that has changed in memory.
  std::optional<std::uint64_t> find_stale(const CachedLine& line, std::uint64_t mask) const;

  MemoryMap& memory_;
  MemoryHistory& history_;
  std::map<DeviceAddress, DirtyLine> dirty_;
};

}  // namespace npusim::check
