// What the chip tells those who watch it: the tracer, and the checker of kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "npu_model/cpu_copy.hpp"
#include "npu_model/operation.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

class LocalBuffers;
struct CachedLine;

// One thing that the control processor does.
struct FirmwareWork {
  std::string_view name;
  Cycles cycles = 0;
  std::optional<std::uint32_t> stream;
  std::optional<CoreId> core;  // that it dispatches this block to
  std::int64_t block = 0;
  Cycles start = 0;
};

// One chunk's passage through L2 and HBM.
struct MemoryEvent {
  Cycles start = 0;
  Cycles end = 0;
  Cycles horizon = 0;  // no chunk that is yet to be told of starts sooner
  bool write = false;
  std::int64_t l2_bytes = 0;
  std::int64_t hbm_read_bytes = 0;
  std::int64_t hbm_write_bytes = 0;
};

// Cores work ahead of the clock as far as their inputs allow. So calls come in an order that
// respects cause and effect, and the time at which something begins is never in the past, but
// times rise only within one pipe. An Error thrown from a core's event is that core's fault.
class ChipObserver {
 public:
  virtual ~ChipObserver() = default;

  virtual void firmware_worked(const FirmwareWork& /*work*/) {}

  // These happen at the clock's present time.
  virtual void doorbell_rang(std::uint32_t /*stream*/, std::uint64_t /*tasks_written*/) {}
  // How many tasks are queued and not retired.
  virtual void ring_changed(std::uint32_t /*stream*/, std::uint64_t /*tasks*/) {}
  virtual void interrupt_changed(bool /*raised*/) {}
  // Tasks of every kind. The record stays at its address until the task has finished, which is when
  // the firmware retires it.
  virtual void task_started(const TaskRecord& /*task*/) {}
  // A task records its event, or has waited for it; `task_finished` follows.
  virtual void event_passed(const TaskRecord& /*task*/, const abi::TaskDescriptor& /*descriptor*/) {
  }
  virtual void task_finished(const TaskRecord& /*task*/) {}
  // A task has broken a rule or is deadlocked; `halted` follows.
  virtual void faulted(const Error& /*error*/) {}
  // All work stops, after a fault or before a reset. What had begun never finishes.
  virtual void halted() {}
  // The clock is about to return to 0.
  virtual void restarting() {}

  virtual void block_started(const CoreId& /*core*/, const TaskRecord& /*task*/,
                             const isa::BlockInfo& /*block*/, const LocalBuffers& /*buffers*/,
                             Cycles /*dispatched*/) {}
  // Before the kernel's first instruction, the scalar unit waits for code and then sets up.
  virtual void entered(const CoreId& /*core*/, Cycles /*from*/, Cycles /*fetched*/, Cycles /*to*/) {
  }
  virtual void block_finished(const CoreId& /*core*/, Cycles /*at*/) {}

  // It enters its pipe's queue, at `operation.issued`.
  virtual void issued(const CoreId& /*core*/, const Operation& /*operation*/) {}
  // It leaves the queue, at `operation.start`. A wait does so when the pipe reaches it.
  virtual void started(const CoreId& /*core*/, const Operation& /*operation*/) {}
  // A wait lets its pipe go on, at `operation.end`.
  virtual void released(const CoreId& /*core*/, const Operation& /*operation*/) {}
  // It ends at `operation.end`, after all before it in its pipe. A set takes effect then.
  virtual void finished(const CoreId& /*core*/, const Operation& /*operation*/) {}

  // From `at` the scalar unit may wait for this cause; `accounted` tells for how long, if at all.
  virtual void blocked(const CoreId& /*core*/, Stall /*cause*/, Cycles /*at*/) {}
  // The intervals that a pipe's counters add up, in order and without overlap; busy when there is
  // no cause. On the scalar pipe they include the issue of other pipes' operations.
  virtual void accounted(const CoreId& /*core*/, isa::Pipe /*pipe*/, const Operation& /*operation*/,
                         std::optional<Stall> /*cause*/, Cycles /*from*/, Cycles /*to*/) {}

  virtual void banks_conflicted(const CoreId& /*core*/, const Operation& /*operation*/,
                                Cycles /*lost*/) {}

  // The scalar unit reads the bytes of its copy that the mask names.
  virtual void cached_bytes_read(const CachedLine& /*line*/, std::uint64_t /*mask*/) {}
  // A dirty line is about to replace what memory holds.
  virtual void cached_line_written(const CoreId& /*core*/, const CachedLine& /*line*/) {}

  // The sync unit has heard from all of `senders`, and adds 1 to a counter of each of `receivers`.
  virtual void cores_met(const isa::CrossCoreSet& /*signal*/, std::span<const CoreId> /*senders*/,
                         std::span<const CoreId> /*receivers*/, Cycles /*at*/) {}

  virtual void memory_served(const MemoryEvent& /*event*/) {}
  // The DMA engine moves one item of a copy task. An Error thrown from the first is its fault.
  virtual void copy_started(const TaskRecord& /*task*/, const abi::CopyItem& /*item*/) {}
  virtual void copy_finished(const TaskRecord& /*task*/) {}
  // An Error thrown from the first is the task's fault.
  virtual void cpu_started(const TaskRecord& /*task*/, const abi::CpuCopy& /*copy*/) {}
  virtual void cpu_finished(const TaskRecord& /*task*/) {}
};

}  // namespace npusim
