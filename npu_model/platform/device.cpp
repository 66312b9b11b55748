#include "npu_model/device.hpp"

#include <utility>

#include "npu_model/platform/device_state.hpp"

namespace npusim {

Device::Device(const Chip& chip, const DeviceOptions& options)
    : Device(std::make_unique<State>(chip, options, nullptr)) {}

Device::Device(std::unique_ptr<State> state) : state_(std::move(state)) {}

Device::~Device() = default;

const Chip& Device::chip() const { return state_->chip; }
const DeviceOptions& Device::options() const { return state_->options; }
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
  return state_->platform().control().host_read(which, stream);
}

void Device::write_register(abi::Register which, std::uint32_t stream, std::uint64_t value) {
  state_->simulation().enter(
      [&] { state_->platform().control().host_write(which, stream, value); });
}

Cycles Device::now() const { return state_->environment().clock.now(); }

void Device::advance(Cycles cycles) {
  if (cycles < 0) fail("time cannot go back by {} cycles", -cycles);
  if (cycles == 0) return;
  Simulation& simulation = state_->simulation();
  simulation.enter([&] {
    Clock& clock = state_->environment().clock;
    clock.start();
    simulation.run_until(clock, now() + cycles);
  });
}

bool Device::wait_for_interrupt() {
  Simulation& simulation = state_->simulation();
  ControlUnit& control = state_->platform().control();
  const auto raised = [&] { return control.host_read(abi::Register::interrupt, 0) != 0; };
  bool interrupted = false;
  simulation.enter([&] {
    while (!raised() && (simulation.wakes_due > 0 || control.time_out())) {
      simulation.run_until_woken();
    }
    interrupted = raised();
    control.host_write(abi::Register::interrupt, 0, 0);
  });
  if (!interrupted) acknowledge_all();
  return interrupted;
}

void Device::flush_memory() {
  const OutsideMemory& memory = state_->platform().outside_memory();
  Simulation& simulation = state_->simulation();
  while (memory.owes_responses()) simulation.enter([&] { simulation.run_until_woken(); });
}

const std::string& Device::fault_message() const {
  return state_->platform().control().fault_message();
}

void Device::reset() { state_->reset(); }

std::vector<TaskRecord> Device::take_records() {
  return state_->platform().control().take_records();
}

std::int64_t Device::stored_bytes() const { return state_->platform().l2().stored_bytes(); }

std::vector<LineCounters> Device::take_lines() {
  return state_->profiler ? state_->profiler->take() : std::vector<LineCounters>();
}

void Device::connect_host(std::function<void(std::uint32_t)> on_task_end) {
  if (state_->on_task_end) fail("the device already has a Runtime, or a stream of one");
  state_->on_task_end = std::move(on_task_end);
}

void Device::disconnect_host() noexcept {
  state_->on_task_end = nullptr;
  if (state_->hosted && state_->platform().control().has_work()) state_->platform().abandon_work();
}

void Device::warm_l2(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0 || state_->memory.at(address, bytes).on_host()) return;
  state_->platform().l2().warm(address, bytes);
}

void Device::keep_code_warm() { state_->environment().code_stays_warm = true; }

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

void Device::attach(TraceSink* sink) { state_->attach(sink); }

}  // namespace npusim
