// The hardware that hands a kernel's blocks to the cores that the firmware names.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "npu_model/control/control_processor.hpp"
#include "npu_model/control/task_listener.hpp"
#include "npu_model/core/ai_core.hpp"

namespace npusim {

using ProgramTable = std::map<abi::ProgramId, std::shared_ptr<const isa::Program>>;

class Dispatcher final : public CoreListener {
 public:
  Dispatcher(Environment& environment, const ProgramTable& programs, ControlProcessor& processor,
             TaskListener& listener)
      : environment_(environment),
        programs_(programs),
        processor_(processor),
        listener_(listener) {}

  // In the order of their numbers.
  void add_core(AiCore& core) { cores_.push_back(&core); }
  void reset();

  // Throws for a kernel task that makes no sense. Both stay in place until the task has ended.
  void latch(const abi::TaskDescriptor& task, TaskRecord& record);
  // Spends the processor's time. Throws unless the task has a block left, and the cores are free.
  void launch(std::uint32_t stream, std::uint32_t core);

  std::uint64_t free_cores(isa::CoreKind kind, std::uint32_t word) const;
  // Whether the stream's kernel has a block left, and cores are free for it.
  bool could_launch(std::uint32_t stream) const;
  // For when nothing more can happen: the stream of a core that is stuck, and who waits for what.
  std::optional<std::pair<std::uint32_t, Error>> deadlock() const;

 private:
  struct Kernel {
    const abi::TaskDescriptor* task = nullptr;
    TaskRecord* record = nullptr;
    std::array<std::shared_ptr<const isa::Program>, 2> programs;  // by kind of core
    isa::ByteRange arguments;
    std::vector<int> places;  // of each core's counters in the record, or -1
    std::int64_t left = 0;    // blocks to launch
    std::int64_t at_work = 0;
    Cycles work = 0;

    bool runs_on(isa::CoreKind kind) const {
      return programs[static_cast<std::size_t>(kind)] != nullptr;
    }
    std::int64_t ratio() const { return record->blocks >> 16; }
  };

  void find_programs(Kernel& kernel) const;
  // The cores that a block takes when it is launched there; none if the chip lacks one of them.
  std::vector<AiCore*> cores_for(const Kernel& kernel, std::int64_t index) const;
  void run(Kernel& kernel, AiCore& core, std::int64_t block);
  void block_finished(const BlockLaunch& launch) override;
  void block_failed(const BlockLaunch& launch, const Error& fault) override;

  Environment& environment_;
  const ProgramTable& programs_;
  ControlProcessor& processor_;
  TaskListener& listener_;
  std::vector<AiCore*> cores_;
  std::array<Kernel, abi::max_streams> kernels_;
  std::int64_t blocks_left_ = 0;  // of all kernels
};

}  // namespace npusim
