#include "npu_model/platform.hpp"

#include <fmt/format.h>

#include "npu_model/simulation.hpp"

namespace npusim {

Platform::Platform(const sc_core::sc_module_name& name, Environment& environment,
                   const ProgramTable& programs)
    : sc_module(name),
      environment_(environment),
      sync_(environment),
      hbm_("hbm", environment),
      l2_("l2", environment),
      control_("control", environment, programs, sync_) {
  add_cores(isa::CoreKind::vector, environment.chip.vector_cores);
  add_cores(isa::CoreKind::cube, environment.chip.cube_cores);
  for (MemoryPort* port : control_.ports()) port->socket.bind(l2_.socket);
  l2_.hbm.socket.bind(hbm_.socket);
}

void Platform::add_cores(isa::CoreKind kind, std::int64_t count) {
  for (std::int64_t index = 0; index < count; ++index) {
    const std::string name = fmt::format("{}_core_{}", isa::core_kind_name(kind), index);
    const CoreId id{kind, index, std::ssize(cores_)};
    AiCore& core = *cores_.emplace_back(
        std::make_unique<AiCore>(name.c_str(), id, environment_, sync_, control_));
    for (MemoryPort* port : core.ports()) port->socket.bind(l2_.socket);
    sync_.add_core(core);
    control_.add_core(core);
  }
}

void Platform::run_for(Cycles cycles) {
  if (cycles < 0) fail("time cannot go back by {} cycles", -cycles);
  if (cycles > 0) Simulation::run_for(Clock::duration(cycles));
}

bool Platform::run_until_interrupt() {
  control_.set_host_waiting(true);
  bool interrupted = control_.take_interrupt();
  while (!interrupted && (sc_core::sc_pending_activity() || control_.time_out())) {
    Simulation::run_until_paused();
    interrupted = control_.take_interrupt();
  }
  control_.set_host_waiting(false);
  return interrupted;
}

void Platform::reset() {
  control_.stop_work();
  // This lets kernels unwind, and empties SystemC's queue: the order of events in one cycle
  // depends on what else the queue holds.
  while (sc_core::sc_pending_activity()) Simulation::run_until_paused();
  environment_.tell(&ChipObserver::restarting);
  control_.reset();
  l2_.reset();
  hbm_.reset();
  environment_.clock.restart();
}

}  // namespace npusim
