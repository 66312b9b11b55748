// What runs the tasks that are no kernels: the DMA engine's channels, the AI CPU and the events.
#pragma once

#include <array>
#include <vector>

#include "npu_model/control/ai_cpu.hpp"
#include "npu_model/control/dma_channel.hpp"
#include "npu_model/firmware/registers.hpp"
#include "npu_model/timer.hpp"

namespace npusim {

class Engines {
 public:
  Engines(Environment& environment, TaskListener& listener);

  std::vector<MemoryPort*> ports();
  void reset();

  // Throws for a task that makes no sense. It gives the record its name.
  firmware::Engine engine_for(const abi::TaskDescriptor& task, TaskRecord& record) const;
  std::uint64_t free_engines() const;
  // The engine must be free. Both stay in place until the task has ended.
  void start(firmware::Engine engine, const abi::TaskDescriptor& task, TaskRecord& record);

  std::uint32_t event_value(std::uint32_t event) const { return events_[event % abi::max_events]; }
  // A record takes effect as it is retired, so that whoever sees it finds the task done.
  void record_event(const abi::TaskDescriptor& task, Cycles at);

 private:
  struct Wait {
    const abi::TaskDescriptor* task = nullptr;
    const TaskRecord* record = nullptr;
  };

  std::vector<abi::CopyItem> items_of(const abi::TaskDescriptor& task) const;
  void release_waits();
  void end_event(const TaskRecord& record);

  Environment& environment_;
  TaskListener& listener_;
  std::array<DmaChannel, 3> channels_;  // by Engine
  AiCpu cpu_;
  Timer event_timer_;
  std::array<std::uint32_t, abi::max_events> events_{};
  std::vector<Wait> waits_;
};

}  // namespace npusim
