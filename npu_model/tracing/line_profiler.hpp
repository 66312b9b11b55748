// Adds up the cores' time and traffic by the source line of each instruction.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/observer.hpp"

namespace npusim {

class LineProfiler final : public ChipObserver {
 public:
  explicit LineProfiler(const Chip& chip)
      : sector_bytes_(chip.l2_sector_bytes), running_(chip.vector_cores + chip.cube_cores) {}

  std::vector<LineCounters> take();

  void block_started(const CoreId& core, const TaskRecord& task, const isa::BlockInfo& block,
                     const LocalBuffers& buffers, Cycles dispatched) override;
  void finished(const CoreId& core, const Operation& operation) override;
  void accounted(const CoreId& core, isa::Pipe pipe, const Operation& operation,
                 std::optional<Stall> cause, Cycles from, Cycles to) override;
  void banks_conflicted(const CoreId& core, const Operation& operation, Cycles lost) override;

 private:
  using Lines = std::map<std::pair<std::uint32_t, std::uintptr_t>, LineCounters>;

  LineCounters& line_of(const CoreId& core, const Operation& operation);

  std::int64_t sector_bytes_;
  std::map<std::string, Lines> kernels_;
  std::vector<Lines*> running_;  // by the core's number
};

}  // namespace npusim
