// All that lies behind a Device.
#pragma once

#include <memory>
#include <optional>

#include "npu_model/check/kernel_checker.hpp"
#include "npu_model/own_simulation.hpp"
#include "npu_model/platform/hosted_simulation.hpp"
#include "npu_model/platform/platform.hpp"
#include "npu_model/tracing/line_profiler.hpp"

namespace npusim {

struct Device::State {
  // With a socket, it is built within the module that is under construction.
  State(Chip its_chip, DeviceOptions its_options, MemorySocket* socket);
  ~State();
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // These throw after a `reset` that could not build the chip anew.
  Environment& environment();
  Platform& platform();
  Simulation& simulation() { return environment().simulation; }

  void reset();
  void attach(TraceSink* to);

  const Chip chip;
  const DeviceOptions options;
  MemoryMap memory;
  ProgramTable programs;
  std::uint32_t programs_loaded = 0;
  std::optional<check::KernelChecker> checker;
  std::optional<LineProfiler> profiler;
  std::function<void(std::uint32_t)> on_task_end;
  std::optional<HostedSimulation> hosted;

 private:
  void build(Simulation& in, MemorySocket* socket);
  void build_own();
  void take_own_down();

  TraceSink* sink_ = nullptr;
  std::unique_ptr<OwnSimulation> own_;
  std::unique_ptr<Environment> environment_;
  std::unique_ptr<Platform> platform_;
  std::unique_ptr<ChipObserver> tracer_;
};

}  // namespace npusim
