// The hardware between the host and the firmware: the registers of both, each stream's task from
// its doorbell to its retirement, faults, and the interrupt.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "npu_model/control/dispatcher.hpp"
#include "npu_model/control/engines.hpp"

namespace npusim {

class ControlUnit final : public TimedModule, private ProcessorBus, private TaskListener {
 public:
  ControlUnit(const sc_core::sc_module_name& name, Environment& environment,
              const ProgramTable& programs, SyncUnit& sync);

  Dispatcher& dispatcher() { return dispatcher_; }
  std::vector<MemoryPort*> ports() { return engines_.ports(); }

  std::uint64_t host_read(abi::Register which, std::uint32_t stream) const;
  void host_write(abi::Register which, std::uint32_t stream, std::uint64_t value);

  bool has_work() const { return !fault_ && (busy_streams() != 0 || owes_interrupt_); }
  // For when nothing more can happen: fails a stream that has work. False if there is none.
  bool time_out();
  // A fault of no one task.
  void chip_failed(const Error& error);
  const std::string& fault_message() const { return fault_ ? fault_->message : no_fault_; }
  std::vector<TaskRecord> take_records() { return std::exchange(records_, {}); }

  // Stopped kernels and firmware unwind in the next delta cycle; `reset` must wait for that.
  void stop_work();
  void reset();

  std::function<void(std::uint32_t stream)> on_task_end;
  std::function<void()> on_stop = [] {};
  std::function<void()> on_interrupt_change = [] {};

 private:
  enum class Stage : std::uint8_t { in_ring, taken, started, ended };
  struct Ring {
    std::uint64_t base = 0;
    std::uint64_t completion_base = 0;
    std::uint64_t priority = 0;
    std::uint64_t doorbell = 0;
    std::uint64_t tasks_done = 0;
  };
  struct Stream {
    Ring ring;
    std::deque<Cycles> queued_at;  // of the tasks that have not been taken
    Stage stage = Stage::in_ring;  // of the task at tasks_done
    abi::TaskDescriptor task;
    firmware::Engine engine{};
    TaskRecord record;
    Cycles work = 0;
  };
  struct Fault {
    abi::Completion completion;
    std::string message;
  };

  // The host's side, and faults: control_unit.cpp.
  void ring_doorbell(std::uint32_t index, std::uint64_t value);
  void await_doorbell(const Stream& stream);
  bool has_queued_task(const Stream& stream) const;
  std::uint64_t arrived_doorbell(const Stream& stream) const;
  void set_interrupt(bool raised);
  void task_ended(std::uint32_t stream, Cycles work) override;
  void task_failed(std::uint32_t stream, const Error& error) override;
  void firmware_failed(const Error& error) override { chip_failed(error); }
  void on_wake() override;  // halts
  std::optional<std::string> neglect_of(std::uint32_t index) const;
  std::uint64_t streams_where(const auto& holds) const {
    std::uint64_t bits = 0;
    for (std::size_t index = 0; index < streams_.size(); ++index) {
      if (holds(streams_[index])) bits |= std::uint64_t{1} << index;
    }
    return bits;
  }
  std::uint64_t busy_streams() const;

  // The firmware's side: control_unit_firmware.cpp.
  std::uint64_t read(firmware::Register which, std::uint32_t index) override;
  bool write(firmware::Register which, std::uint32_t index, std::uint32_t value) override;
  void fetch(DeviceAddress address, void* out, std::size_t bytes) override;
  void check_index(firmware::Register which, std::uint32_t index) const;
  void require(bool allowed, std::string_view verb, std::uint32_t index) const;
  void take(std::uint32_t index);
  void launch(std::uint32_t index, std::uint32_t core);
  bool start_engine(std::uint32_t index);
  void note_start(Stream& stream);
  void retire(std::uint32_t index);

  Environment& environment_;
  SyncUnit& sync_;
  ControlProcessor processor_;
  Dispatcher dispatcher_;
  Engines engines_;
  Timer doorbells_;
  Cycles doorbell_latency_;

  std::array<Stream, abi::max_streams> streams_;
  std::optional<Fault> fault_;
  const std::string no_fault_;
  std::uint64_t failed_streams_ = 0;
  bool interrupt_ = false;
  bool owes_interrupt_ = false;  // a task was retired since the last
  std::vector<TaskRecord> records_;
};

}  // namespace npusim
