#include "npu_model/device.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "npu_model/check/kernel_checker.hpp"
#include "npu_model/chip/parameters.hpp"
#include "npu_model/host_footprint.hpp"
#include "npu_model/memory/mapped_pages.hpp"
#include "npu_model/platform/platform.hpp"
#include "npu_model/simulation.hpp"
#include "npu_model/tracing/chip_tracer.hpp"

namespace npusim {

struct Device::State {
  State(const Chip& chip, const DeviceOptions& options) : memory(chip.memory_bytes()) {
    const auto turn = simulation.take_turn();
    environment = std::make_unique<Environment>(chip, options, memory);
    if (options.check) {
      environment->observers.push_back(&checker.emplace(environment->chip, options, memory));
    }
    // SystemC cannot recover when memory runs out half way through building, so find out now.
    {
      const MappedPages trial(host_footprint(chip, options.timing_only).mapped_bytes);
    }
    auto built = std::make_unique<Platform>("chip", *environment, programs);
    Simulation::run_for(sc_core::SC_ZERO_TIME);
    platform = std::move(built);  // only now, so that after a failure it ends within the turn
  }

  ~State() {
    const auto turn = simulation.take_turn();
    environment->observers.clear();
    try {
      platform->power_off();
    } catch (const std::exception& error) {
      log_error(error.what());
    }
    platform.reset();
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  MemoryMap memory;
  ProgramTable programs;
  std::uint32_t programs_loaded = 0;
  Simulation simulation;
  std::unique_ptr<Environment> environment;
  std::optional<check::KernelChecker> checker;
  std::unique_ptr<Platform> platform;
  std::unique_ptr<ChipObserver> tracer;
};

Device::Device(const Chip& chip, const DeviceOptions& options) {
  validate_chip(chip);
  // One choice may serve chips of several sizes, so it need only meet this one.
  const auto exists = [&](std::int64_t core) { return core >= 0 && core < chip.vector_cores; };
  if (!options.rtl_cores.empty() && std::ranges::none_of(options.rtl_cores, exists)) {
    fail("{} has vector cores 0 to {}, and none of them was chosen for RTL", chip.name,
         chip.vector_cores - 1);
  }
  state_ = std::make_unique<State>(chip, options);
}

Device::~Device() = default;

const Chip& Device::chip() const { return state_->environment->chip; }
const DeviceOptions& Device::options() const { return state_->environment->options; }
DeviceMemory Device::memory() { return DeviceMemory(state_->memory); }

abi::ProgramId Device::load_program(isa::Program program) {
  if (!program.function) fail("program '{}' has no function", program.name);
  if (program.code_bytes < 0 || program.code_bytes > isa::max_code_bytes) {
    fail("program '{}' cannot have {} bytes of code", program.name, program.code_bytes);
  }
  const abi::ProgramId id{++state_->programs_loaded};
  state_->programs[id] = std::make_shared<const isa::Program>(std::move(program));
  return id;
}

void Device::unload_program(abi::ProgramId id) {
  if (state_->programs.erase(id) == 0) {
    fail("no program {} is loaded", static_cast<std::uint32_t>(id));
  }
}

std::uint64_t Device::read_register(abi::Register which, std::uint32_t stream) const {
  return state_->platform->control().host_read(which, stream);
}

void Device::write_register(abi::Register which, std::uint32_t stream, std::uint64_t value) {
  const auto turn = state_->simulation.take_turn();
  state_->platform->control().host_write(which, stream, value);
}

Cycles Device::now() const { return state_->environment->clock.now(); }

void Device::advance(Cycles cycles) {
  if (cycles < 0) fail("time cannot go back by {} cycles", -cycles);
  const auto turn = state_->simulation.take_turn();
  if (cycles > 0) Simulation::run_for(Clock::duration(cycles));
}

bool Device::wait_for_interrupt() {
  const auto turn = state_->simulation.take_turn();
  if (state_->platform->control().run_until_interrupt()) return true;
  acknowledge_all();
  return false;
}

const std::string& Device::fault_message() const {
  return state_->platform->control().fault_message();
}

void Device::reset() {
  const auto turn = state_->simulation.take_turn();
  state_->platform->reset();
}

std::vector<TaskRecord> Device::take_records() {
  return state_->platform->control().take_records();
}

void Device::on_task_end(std::function<void(std::uint32_t)> call) {
  state_->platform->control().on_task_end = std::move(call);
}

void Device::warm_l2(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0 || state_->memory.at(address, bytes).on_host()) return;
  state_->platform->l2().warm(address, bytes);
}

void Device::keep_code_warm() { state_->environment->code_stays_warm = true; }

void Device::acknowledge(std::uint32_t stream, std::uint64_t tasks_done) {
  if (state_->checker) state_->checker->task_order().acknowledge(stream, tasks_done);
}

void Device::acknowledge_all() {
  if (state_->checker) state_->checker->task_order().acknowledge_all();
}

void Device::renew_stream(std::uint32_t stream) {
  if (state_->checker) state_->checker->task_order().renew_stream(stream);
}

void Device::recycle(DeviceAddress address, std::int64_t bytes) {
  if (state_->checker) state_->checker->recycle(address, bytes);
}

void Device::guard(std::uint32_t stream, const SpareBytes& spare) {
  if (!state_->checker) return;
  state_->checker->guard(stream, read_register(abi::Register::doorbell, stream), spare);
}

std::optional<std::string> Device::last_writer(DeviceAddress address) const {
  return state_->checker ? state_->checker->last_writer(address) : std::nullopt;
}

void Device::attach(TraceSink* sink) {
  state_->environment->sink = sink;
  ++state_->environment->attachments;
  auto& observers = state_->environment->observers;
  std::erase(observers, state_->tracer.get());
  state_->tracer = sink != nullptr ? make_chip_tracer(*sink, *state_->environment) : nullptr;
  if (state_->tracer) observers.push_back(state_->tracer.get());
}

}  // namespace npusim
