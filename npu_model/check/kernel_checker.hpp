// Finds the bugs in kernels that the timing of one run may hide: missing flags and barriers,
// races between cores, and reads of memory that was never written.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "npu_model/check/buffer_hazards.hpp"
#include "npu_model/check/unwritten_bytes.hpp"
#include "npu_model/device.hpp"
#include "npu_model/observer.hpp"

namespace npusim::check {

class KernelChecker final : public ChipObserver {
 public:
  KernelChecker(const Chip& chip, const DeviceOptions& options, MemoryMap& memory);

  std::optional<std::string> last_writer(DeviceAddress address);

  void task_started(const TaskRecord& task) override;
  void task_finished(const TaskRecord& task) override;
  void restarting() override;
  void block_started(const CoreId& core, const TaskRecord& task, const isa::BlockInfo& block,
                     const LocalBuffers& buffers, Cycles dispatched) override;
  void issued(const CoreId& core, const Operation& operation) override;
  void started(const CoreId& core, const Operation& operation) override;
  void released(const CoreId& core, const Operation& operation) override;
  void cores_met(const isa::CrossCoreSet& signal, std::span<const CoreId> senders,
                 std::span<const CoreId> receivers, Cycles at) override;
  void copy_finished(const TaskRecord& task, const abi::CopyItem& item) override;

 private:
  struct Task {
    std::string name;
    // How many tasks had begun when it ended; those that began later come after it.
    std::size_t successors_from = SIZE_MAX;
  };
  struct Block {
    std::size_t task = 0;
    CoreId core;
    isa::BlockInfo info;
  };
  struct CoreState {
    CoreState(const Chip& chip, isa::CoreKind kind, MemoryHistory& history)
        : unwritten(chip, kind, history) {}
    HappensBefore order{0};
    BufferHazards hazards;
    UnwrittenBytes unwritten;
  };

  void check_device_access(const CoreState& core, const isa::Access& access);
  void require_order(const CoreState& core, std::uint32_t earlier, bool earlier_wrote,
                     const isa::Access& access, std::uint64_t address) const;
  void publish_write(const CoreState& core, const Operation& operation, const isa::Access& access);
  std::string describe_witness(std::uint32_t number) const;

  const Chip& chip_;
  bool timing_only_;
  MemoryMap& memory_;
  MemoryHistory history_;
  std::map<std::int64_t, CoreState> cores_;  // by number
  std::vector<Task> tasks_;
  std::map<const TaskRecord*, std::size_t> running_;
  std::vector<Block> blocks_;
  std::vector<Witness> witnesses_;  // of accesses to device memory
  // What waits at the sync unit, by core, mode and id.
  std::map<std::tuple<std::int64_t, isa::SyncMode, int>, std::deque<ProgressOfBlocks>>
      signals_sent_;
  // By core and id. A signal can arrive before the receiver's block has begun.
  std::map<std::pair<std::int64_t, int>, std::deque<ProgressOfBlocks>> signals_received_;
  std::map<std::uint64_t, ProgressOfBlocks> slots_;  // what the slots that cores poll vouch for
};

}  // namespace npusim::check
