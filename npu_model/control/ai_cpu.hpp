// The AI CPU, which copies what the vendor's kernels for the cores refuse. Little is known of it,
// so it is the one part whose time is a formula: a fixed cost, and one for each element.
#pragma once

#include "npu_model/control/task_listener.hpp"
#include "npu_model/cpu_copy.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// It runs one task at a time. Its bytes pass neither L2 nor HBM's channels.
class AiCpu final : public TimedModule {
 public:
  AiCpu(const sc_core::sc_module_name& name, Environment& environment, TaskListener& listener);

  // Throws for a copy that makes no sense, or leaves its allocations.
  void start(TaskRecord& task, const abi::CpuCopy& copy);
  void reset() { cancel_wake(); }
  bool is_free() const { return !wake_is_due(); }

 private:
  void on_wake() override;
  void finish();

  Environment& environment_;
  TaskListener& listener_;
  TaskRecord* task_ = nullptr;
  abi::CpuCopy copy_;
};

}  // namespace npusim
