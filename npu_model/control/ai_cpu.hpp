// The AI CPU, which copies what the vendor's kernels for the cores refuse. Little is known of it,
// so it is the one part whose time is a formula: a fixed cost, and one for each element.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "npu_model/environment.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// Tasks take it in turn. Their bytes pass neither L2 nor HBM's channels.
class AiCpu final : public TimedModule {
 public:
  // Hears that a task has ended, or why it failed.
  using Listener = std::function<void(const TaskRecord&, const std::optional<Error>&)>;

  AiCpu(const sc_core::sc_module_name& name, Environment& environment, Listener listener);

  // Throws for a copy that makes no sense, or leaves its allocations.
  void submit(TaskRecord& task, const abi::CpuCopy& copy);
  void reset();

 private:
  struct Job {
    TaskRecord* task = nullptr;
    abi::CpuCopy copy;
    std::int64_t elements = 0;
    bool begun = false;
  };

  void on_wake() override;
  void begin(Job& job);
  void finish(const Job& job);

  Environment& environment_;
  Listener listener_;
  std::deque<Job> queue_;
};

}  // namespace npusim
