// The hardware around the task scheduler: its registers, the dispatcher, the DMA engine, the
// AI CPU, the profiling counters and the interrupt.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "npu_model/control/ai_cpu.hpp"
#include "npu_model/control/dma_channel.hpp"
#include "npu_model/core/ai_core.hpp"
#include "npu_model/firmware/task_scheduler.hpp"

namespace npusim {

using ProgramTable = std::map<abi::ProgramId, std::shared_ptr<const isa::Program>>;

class ControlUnit final : public TimedModule, public CoreListener, private firmware::Registers {
 public:
  ControlUnit(const sc_core::sc_module_name& name, Environment& environment,
              const ProgramTable& programs, SyncUnit& sync);

  // In the order of their numbers.
  void add_core(AiCore& core) { cores_.push_back(&core); }
  std::vector<MemoryPort*> ports() { return {&upload_.port, &download_.port, &within_.port}; }

  std::uint64_t host_read(abi::Register which, std::uint32_t stream) const;
  void host_write(abi::Register which, std::uint32_t stream, std::uint64_t value);

  // Starts the simulation. False if nothing can happen any more, and no stream has work.
  bool run_until_interrupt();
  const std::string& fault_message() const { return fault_message_; }
  std::vector<TaskRecord> take_records() { return std::exchange(records_, {}); }

  // Stopped kernels unwind in the next delta cycle; `reset` must wait for that.
  void stop_work();
  void reset();

  std::function<void(std::uint32_t stream)> on_task_end;

 private:
  struct Stream {
    std::uint64_t ring_base = 0;
    std::uint64_t completion_base = 0;
    std::uint64_t doorbell = 0;
    std::uint64_t tasks_done = 0;
    abi::TaskDescriptor task;
    std::array<std::shared_ptr<const isa::Program>, 2> programs;  // by kind of core
    isa::ByteRange arguments;
    abi::CopyItem copy;
    TaskRecord record;
    std::vector<int> places;  // of each core's counters in the record, or -1
    Cycles dispatcher_free = 0;
  };

  std::uint64_t read(firmware::Register which, std::uint64_t index) noexcept override;
  void write(firmware::Register which, std::uint64_t index, std::uint64_t value) noexcept override;
  void write_or_throw(firmware::Register which, std::uint64_t index, std::uint64_t value);
  void block_finished(const CoreId& core) override;
  void block_failed(const BlockLaunch& launch, const Error& fault) override;

  void on_wake() override { scheduler_->service(); }
  void begin_task(std::uint32_t index, DeviceAddress descriptor);
  void latch_kernel(Stream& stream) const;
  void end_task(Stream& stream);
  void launch(AiCore& core, Stream& stream, std::int64_t block);
  void start_copy(Stream& stream, bool first);
  void copy_ended(const TaskRecord& task, const std::optional<Error>& error);
  // For when no event is left: fails a stream that has work, if there is one.
  bool time_out();
  void raise_fault(std::uint32_t stream, const Error& error);
  std::uint64_t busy_streams() const;

  Environment& environment_;
  const ProgramTable& programs_;
  SyncUnit& sync_;
  std::vector<AiCore*> cores_;
  DmaChannel upload_;
  DmaChannel download_;
  DmaChannel within_;
  AiCpu cpu_;
  std::optional<firmware::TaskScheduler> scheduler_;

  std::array<Stream, abi::max_streams> streams_;
  std::uint32_t selected_stream_ = 0;  // whose registers the firmware last touched
  std::deque<std::uint64_t> finished_cores_;
  std::deque<std::uint64_t> finished_copies_;
  std::uint64_t fault_ = firmware::nothing;
  std::string fault_message_;
  std::uint64_t failed_streams_ = 0;
  bool interrupt_ = false;
  bool host_waits_ = false;  // an interrupt then pauses the simulation
  std::vector<TaskRecord> records_;
};

}  // namespace npusim
