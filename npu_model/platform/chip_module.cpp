#include "npu_model/systemc/chip_module.hpp"

#include <cstring>

#include "npu_model/platform/device_state.hpp"

namespace npusim {
namespace {

// A whole register, or either half of one.
tlm::tlm_response_status access_register(Device& device, tlm::tlm_generic_payload& payload,
                                         bool debug) {
  const std::uint64_t address = payload.get_address();
  const unsigned bytes = payload.get_data_length();
  const std::uint64_t number = address % abi::stream_register_bytes / abi::register_bytes;
  const std::uint64_t stream = address / abi::stream_register_bytes;
  if (stream >= abi::max_streams || number > static_cast<std::uint64_t>(abi::Register::interrupt)) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (bytes != abi::register_bytes && bytes != abi::register_bytes / 2) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (address % bytes != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const auto which = static_cast<abi::Register>(number);
  std::uint64_t value = device.read_register(which, stream);
  std::byte* const part = reinterpret_cast<std::byte*>(&value) + address % abi::register_bytes;
  if (payload.is_write()) {
    std::memcpy(part, payload.get_data_ptr(), bytes);
    device.write_register(which, stream, value);
  } else if (payload.is_read()) {
    std::memcpy(payload.get_data_ptr(), part, bytes);
    if (which == abi::Register::tasks_done && !debug) device.acknowledge(stream, value);
  }
  return tlm::TLM_OK_RESPONSE;
}

void access_memory(Device& device, tlm::tlm_generic_payload& payload, bool debug) {
  const DeviceAddress address{payload.get_address()};
  const auto bytes =
      std::as_writable_bytes(std::span(payload.get_data_ptr(), payload.get_data_length()));
  if (payload.is_write()) {
    device.memory().write(address, bytes);
  } else if (payload.is_read()) {
    debug ? device.memory().peek(address, bytes) : device.memory().read(address, bytes);
  }
}

bool is_in_memory(const tlm::tlm_generic_payload& payload) {
  return payload.get_address() >= raw(abi::memory_base);
}

}  // namespace

ChipModule::ChipModule(const sc_core::sc_module_name& name, const Chip& chip,
                       const DeviceOptions& options)
    : sc_module(name),
      device_(new Device(std::make_unique<Device::State>(chip, options, &memory))) {
  registers.register_b_transport(this, &ChipModule::transport);
  registers.register_transport_dbg(this, &ChipModule::transport_debug);
  // At once where that is allowed, so that the pin rises before a Runtime has lowered it again.
  device_->state_->platform().control().on_interrupt_change = [this] {
    sc_core::sc_get_status() == sc_core::SC_RUNNING
        ? interrupt_changed_.notify()
        : interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
  };
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
  SC_METHOD(watch);
  sensitive << device_->state_->hosted->woken << timed_out_;
  dont_initialize();
}

// Tensors may keep the device alive.
ChipModule::~ChipModule() {
  device_->state_->platform().control().on_interrupt_change = [] {};
}

void ChipModule::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  // A doorbell must not ring before the initiator's own time.
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  delay = sc_core::SC_ZERO_TIME;
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  try {
    if (payload.get_byte_enable_ptr() != nullptr) {
      status = tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    } else if (payload.get_streaming_width() < payload.get_data_length()) {
      status = tlm::TLM_BURST_ERROR_RESPONSE;
    } else if (is_in_memory(payload)) {
      access_memory(*device_, payload, false);
    } else {
      status = access_register(*device_, payload, false);
    }
  } catch (const Error& error) {
    SC_REPORT_WARNING("npusim", error.what());
    status = tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  payload.set_response_status(status);
}

// Writing a register starts work, which a debugger's access may not.
unsigned ChipModule::transport_debug(tlm::tlm_generic_payload& payload) try {
  if (is_in_memory(payload)) {
    access_memory(*device_, payload, true);
  } else if (payload.is_write() ||
             access_register(*device_, payload, true) != tlm::TLM_OK_RESPONSE) {
    return 0;
  }
  return payload.get_data_length();
} catch (const Error&) {
  return 0;
}

void ChipModule::drive_interrupt() {
  if (interrupt.size() > 0) interrupt->write(device_->read_register(abi::Register::interrupt) != 0);
}

// A host that waits in the Device does this itself. One that waits for the pin may be about to
// queue what the chip lacks, so it is given time.
void ChipModule::watch() {
  HostedSimulation& simulation = *device_->state_->hosted;
  ControlUnit& control = device_->state_->platform().control();
  const bool timed_out = timed_out_.triggered();
  timed_out_.cancel();
  if (!simulation.host_waits()) simulation.throw_what_was_passed_on();
  if (simulation.wakes_due > 0 || !control.has_work()) return;
  if (timed_out) {
    control.time_out();
  } else {
    const Clock& clock = device_->state_->environment().clock;
    timed_out_.notify(clock.time_until(clock.now() + timeout_cycles(device_->chip(), timeout_us)));
  }
}

}  // namespace npusim
