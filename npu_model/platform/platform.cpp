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
                   const ProgramTable& programs, MemorySocket* socket)
    : sc_module(name),
      environment_(environment),
      sync_(environment),
      l2_(environment),
      control_("control", environment, programs, sync_),
      own_socket_(socket == nullptr ? std::make_unique<MemorySocket>("memory") : nullptr),
      socket_(socket == nullptr ? *own_socket_ : *socket),
      outside_("outside_memory", environment, socket_,
               std::bind_front(&ControlUnit::chip_failed, &control_)) {
  add_cores(isa::CoreKind::vector, environment.chip.vector_cores);
  add_cores(isa::CoreKind::cube, environment.chip.cube_cores);
  for (MemoryPort* port : control_.ports()) l2_.connect(*port);
  control_.on_stop = [this] { outside_.reset(); };
  if (const auto& model = environment.options.memory) {
    memory_model_ = model->build(socket_, environment.chip);
  }
}

void Platform::start_of_simulation() {
  environment_.clock.start();
  if (socket_.size() > 0) {
    timeout_cycles(environment_.chip, socket_.timeout_us);  // refuses a bad one in good time
    l2_.use(outside_);
  } else if (const auto& model = environment_.options.memory) {
    fail("the memory model '{}' did not bind the socket", model->name);
  }
}

void Platform::add_cores(isa::CoreKind kind, std::int64_t count) {
  // The cores take turns, and with normal pages each turn would miss in the host's TLB. But a huge
  // page is resident as a whole, however little of it a kernel uses.
  constexpr std::int64_t most_huge_bytes = 24 * mib;
  using enum MappedPages::PageSize;
  const std::int64_t bytes = LocalBuffers::total_bytes(environment_.chip, kind);
  const bool pays = !environment_.options.timing_only && count * bytes <= most_huge_bytes;
  std::byte* const buffers = buffers_.emplace_back(count * bytes, pays ? huge : normal).data();
  for (std::int64_t index = 0; index < count; ++index) {
    const std::string name = fmt::format("{}_core_{}", isa::core_kind_name(kind), index);
    const CoreId id{kind, index, std::ssize(cores_)};
    CoreUnits units = units_of(id, name, environment_);
    units.buffers = buffers + index * bytes;
    AiCore& core = *cores_.emplace_back(std::make_unique<AiCore>(
        name.c_str(), id, environment_, sync_, control_.dispatcher(), std::move(units)));
    for (MemoryPort* port : core.ports()) l2_.connect(*port);
    sync_.add_core(core);
    control_.dispatcher().add_core(core);
  }
}

void Platform::abandon_work() {
  control_.stop_work();
  control_.reset();
}

void Platform::reset() {
  control_.stop_work();
  environment_.simulation.settle();
  environment_.tell(&ChipObserver::restarting);
  control_.reset();
  l2_.reset();
  environment_.code_stays_warm = false;
  environment_.clock.restart();
}

}  // namespace npusim
