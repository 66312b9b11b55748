// Finds the bugs that the timing of one run may hide: races between pipes, blocks, streams and the
// host, and reads of memory that was never written.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "npu_model/check/buffer_hazards.hpp"
#include "npu_model/check/cache_hazards.hpp"
#include "npu_model/check/downloads.hpp"
#include "npu_model/check/happens_before.hpp"
#include "npu_model/check/task_order.hpp"
#include "npu_model/check/unwritten_bytes.hpp"
#include "npu_model/device.hpp"
#include "npu_model/observer.hpp"

namespace npusim::check {

class KernelChecker final : public ChipObserver {
 public:
  KernelChecker(const Chip& chip, const DeviceOptions& options, MemoryMap& memory);
  ~KernelChecker() override;

  // For the calls on Device that serve the checker.
  TaskOrder& task_order() { return tasks_; }
  void recycle(DeviceAddress address, std::int64_t bytes);
  void guard(std::uint32_t stream, std::uint64_t task, const SpareBytes& spare);
  std::optional<std::string> last_writer(DeviceAddress address);

  void doorbell_rang(std::uint32_t stream, std::uint64_t tasks_written) override;
  void task_started(const TaskRecord& task) override;
  void event_passed(const TaskRecord& task, const abi::TaskDescriptor& descriptor) override;
  void copy_started(const TaskRecord& task, const abi::CopyItem& item) override;
  void cpu_started(const TaskRecord& task, const abi::CpuCopy& copy) override;
  void task_finished(const TaskRecord& task) override;
  void halted() override { halted_ = true; }
  void restarting() override;
  void block_started(const CoreId& core, const TaskRecord& task, const isa::BlockInfo& block,
                     const LocalBuffers& buffers, Cycles dispatched) override;
  void block_finished(const CoreId& core, Cycles at) override;
  void issued(const CoreId& core, const Operation& operation) override;
  void started(const CoreId& core, const Operation& operation) override;
  void released(const CoreId& core, const Operation& operation) override;
  void cached_bytes_read(const CachedLine& line, std::uint64_t mask) override {
    caches_.read(line, mask);
  }
  void cached_line_written(const CoreId& core, const CachedLine& line) override;
  void cores_met(const isa::CrossCoreSet& signal, std::span<const CoreId> senders,
                 std::span<const CoreId> receivers, Cycles at) override;

 private:
  // What raised a core's counter.
  struct Meeting {
    isa::SyncMode mode;
    std::vector<Timestamp> senders;
    VectorClock news;
  };
  struct Block {
    const TaskRecord* task = nullptr;
    HappensBefore order;
    UnwrittenBytes unwritten;
    BufferHazards hazards;
    std::map<int, std::shared_ptr<const Meeting>> last_meetings;  // that it waited for, by id
  };

  std::shared_ptr<const Actor> new_actor(const TaskRecord& task, std::string name);
  void host_accesses(DeviceAddress address, std::int64_t bytes, bool writes);
  void access_in_bulk(DeviceAddress address, std::int64_t bytes, bool writes,
                      const Timestamp& stamp);
  void access_from_core(const Block& block, const Operation& operation, const isa::Access& access);
  void access_memory(const isa::Access& access, AccessRecord record, const Timestamp& stamp);
  static void take_signal(Block& block, int id, const std::shared_ptr<const Meeting>& meeting);
  void refuse_spare_bytes(const TaskRecord& task, const isa::Access& write) const;

  const Chip& chip_;
  bool timing_only_;
  MemoryMap& memory_;
  MemoryHistory history_;
  CacheHazards caches_{memory_, history_};
  Downloads downloads_;
  TaskOrder tasks_;
  bool halted_ = false;
  // The host has read a tensor, and tasks that may write it have yet to run.
  bool read_ahead_of_tasks_ = false;
  std::uint64_t actors_ = 0;
  std::vector<std::unique_ptr<Block>> blocks_;      // those that run, by the core's number
  std::map<std::int64_t, LocalBuffers> marks_;      // for UnwrittenBytes, likewise
  std::array<Timestamp, abi::max_streams> copies_;  // those that run
  // By stream and task.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::vector<SpareBytes>> guards_;
  // What waits at the sync unit, by core, mode and id.
  std::map<std::tuple<std::int64_t, isa::SyncMode, int>, std::deque<Timestamp>> signals_sent_;
  // By core and id. A signal can arrive before the receiver's block has begun.
  std::map<std::pair<std::int64_t, int>, std::deque<std::shared_ptr<const Meeting>>>
      signals_received_;
};

}  // namespace npusim::check
