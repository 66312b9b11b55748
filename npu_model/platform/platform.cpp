#include "npu_model/platform/platform.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "npu_model/core/chunked_move_engine.hpp"
#include "npu_model/rtl/units.hpp"

namespace npusim {
namespace {

CoreUnits units_of(const CoreId& core, const std::string& core_name,
                   const Environment& environment) {
  if (core.kind == isa::CoreKind::cube ||
      std::ranges::count(environment.options.rtl_cores, core.index) == 0) {
    return {[](const std::string& name, const MoveEngineSetup& setup) {
              return std::make_unique<ChunkedMoveEngine>(name.c_str(), setup);
            },
            std::make_unique<BankedTransposeUnit>(environment.chip), true};
  }
  const auto scope = [core_name](std::string_view unit) {
    return fmt::format("chip.{}.{}_rtl", core_name, unit);
  };
  return {[scope](const std::string& name, const MoveEngineSetup& setup) {
            return rtl::make_dma_engine(name.c_str(), setup, scope(name));
          },
          rtl::make_transpose_unit(environment, scope("transpose"))};
}

}  // namespace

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
    AiCore& core = *cores_.emplace_back(std::make_unique<AiCore>(
        name.c_str(), id, environment_, sync_, control_, units_of(id, name, environment_)));
    for (MemoryPort* port : core.ports()) port->socket.bind(l2_.socket);
    sync_.add_core(core);
    control_.add_core(core);
  }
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
  environment_.code_stays_warm = false;
  environment_.clock.restart();
}

// SystemC 3.0.1 reads freed memory if a simulation is deleted while it still has a thread.
// In 2.3.4 the threads may stay, and one that ends leaves AddressSanitizer on the wrong stack.
void Platform::power_off() {
  reset();
  if (SC_VERSION_MAJOR < 3) return;
  for (const auto& core : cores_) core->power_off();
  Simulation::run_until_paused();
}

}  // namespace npusim
