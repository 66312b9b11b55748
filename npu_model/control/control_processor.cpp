#include "npu_model/control/control_processor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "npu_model/firmware/task_scheduler.hpp"

namespace npusim {
namespace {

constexpr std::uint64_t fetch_bytes = 64;
constexpr std::int64_t most_fruitless_accesses = 100'000;

#define NPUSIM_READING(name, index) "read " #name,
#define NPUSIM_WRITING(name, index) "write " #name,
constexpr std::array reading{NPUSIM_FIRMWARE_REGISTERS(NPUSIM_READING)};
constexpr std::array writing{NPUSIM_FIRMWARE_REGISTERS(NPUSIM_WRITING)};
#undef NPUSIM_READING
#undef NPUSIM_WRITING

}  // namespace

ControlProcessor::ControlProcessor(const sc_core::sc_module_name& name,
                                   const Environment& environment, ProcessorBus& bus)
    : TimedModule(name, environment),
      environment_(environment),
      bus_(bus),
      firmware_(environment.options.firmware ? environment.options.firmware
                                             : firmware_of<firmware::TaskScheduler>("built-in")),
      thread_(environment, [this] { run_firmware(); }, stack_bytes) {}

Error ControlProcessor::fault(std::string_view what) const {
  return {ErrorCode::firmware_error, fmt::format("firmware '{}' {}{}", firmware_->name, what,
                                                 parked_ ? "; its handler is in a loop" : "")};
}

void ControlProcessor::interrupt() {
  pending_ = true;
  if (stopped_) return;
  if (std::exchange(parked_, false)) return wake_at(free_at_);
  if (running_) return;
  running_ = true;
  access_ = {Access::Kind::enter};
  wake_at(free_at_);
}

Cycles ControlProcessor::spend(FirmwareWork work) {
  work.start = std::max(free_at_, now());
  free_at_ = work.start + work.cycles;
  environment_.tell(&ChipObserver::firmware_worked, work);
  return work.start;
}

void ControlProcessor::stop() {
  cancel_wake();
  stopped_ = true;
  parked_ = false;
  if (!std::exchange(running_, false)) return;
  abandoned_ = true;
  thread_.wake_at(now());
}

void ControlProcessor::reset() {
  handler_ = nullptr;
  free_at_ = fruitless_accesses_ = 0;
  pending_ = stopped_ = false;
}

void ControlProcessor::run_firmware() {
  for (thread_.clear();; thread_.wait()) {
    if (std::exchange(abandoned_, false)) continue;
    // Firmware is built without exceptions, so none can take it off the stack.
    if (setjmp(idle_) == 0) handle_interrupts();
  }
}

void ControlProcessor::handle_interrupts() try {
  if (!handler_) {
    handler_ = firmware_->boot(*this);
    request({Access::Kind::enter});
  }
  for (;; request({Access::Kind::enter})) {
    handler_();
    fruitless_accesses_ = 0;
    if (!pending_) break;
  }
  running_ = false;
} catch (const sc_core::sc_unwind_exception&) {
  throw;  // SystemC is ending the thread
} catch (const std::exception& error) {
  bus_.firmware_failed(fault(fmt::format("threw: {}", error.what())));
} catch (...) {
  bus_.firmware_failed(fault("threw something that is no std::exception"));
}

std::uint64_t ControlProcessor::request(const Access& access) {
  // A decision touches nothing, and the cores of a run of launches were free before it. Their time
  // is booked ahead, which spares an event for each block.
  const bool ahead =
      access.kind == Access::Kind::decide || (access.launches() && access_.launches());
  access_ = access;
  wake_at(ahead ? now() : free_at_);
  thread_.wait();
  if (std::exchange(abandoned_, false)) std::longjmp(idle_, 1);
  return access_.value;
}

std::uint64_t ControlProcessor::load(firmware::Register which, std::uint32_t index) {
  return request({Access::Kind::read, which, index});
}

void ControlProcessor::store(firmware::Register which, std::uint32_t index, std::uint32_t value) {
  request({Access::Kind::write, which, index, value});
}

void ControlProcessor::fetch(DeviceAddress address, void* out, std::size_t bytes) {
  request({.kind = Access::Kind::fetch, .value = bytes, .address = address, .out = out});
}

void ControlProcessor::decide(std::uint32_t steps) {
  request({.kind = Access::Kind::decide, .value = steps});
}

// Accesses take effect here, so that what they call has the main stack and may throw.
void ControlProcessor::on_wake() {
  if (polls_in_vain()) {
    parked_ = true;
    return;
  }
  try {
    perform(access_);
  } catch (const Error& error) {
    bus_.firmware_failed(error);
  }
  if (!stopped_) thread_.wake_now();
}

// Firmware that polls a chip on which nothing happens sleeps until the next interrupt. The chip is
// then idle, and a stall or a deadlock shows as with any other firmware.
bool ControlProcessor::polls_in_vain() {
  const bool time_passes = handler_ && access_.kind != Access::Kind::decide;
  if (environment_.simulation.wakes_due > 0 && time_passes) fruitless_accesses_ = 0;
  if (++fruitless_accesses_ <= most_fruitless_accesses) return false;
  fruitless_accesses_ = 0;
  return true;
}

// Time must pass, or firmware that polls would stop the clock.
void ControlProcessor::charge(std::string_view name, double ns, std::uint64_t times) {
  if (!handler_) return;  // it boots while the chip is reset
  spend(
      {name, std::max<Cycles>(environment_.chip.cycles_in_ns(ns * static_cast<double>(times)), 1)});
}

void ControlProcessor::perform(Access& access) {
  const Chip& chip = environment_.chip;
  const auto which = static_cast<std::size_t>(access.which);
  if (which >= reading.size()) throw fault(fmt::format("names register {}, which is none", which));
  switch (access.kind) {
    case Access::Kind::enter:
      pending_ = false;
      return charge("interrupt", chip.firmware_interrupt_ns);
    case Access::Kind::read:
      access.value = bus_.read(access.which, access.index);
      return charge(reading.at(which), chip.firmware_register_ns);
    case Access::Kind::write:
      if (access.which != firmware::Register::interrupt) fruitless_accesses_ = 0;
      if (bus_.write(access.which, access.index, static_cast<std::uint32_t>(access.value))) return;
      return charge(writing.at(which), chip.firmware_register_ns);
    case Access::Kind::fetch:
      bus_.fetch(access.address, access.out, access.value);
      return charge("fetch", chip.firmware_fetch_ns,
                    (access.value + fetch_bytes - 1) / fetch_bytes);
    case Access::Kind::decide: return charge("decide", chip.firmware_decision_ns, access.value);
  }
}

}  // namespace npusim
