// The chip as a module of your own SystemC simulation. docs/systemc.md describes its sockets.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <memory>
#include <systemc>

#include "npu_model/device.hpp"
#include "npu_model/systemc/memory_socket.hpp"

namespace npusim {

// Any of its sockets and its interrupt may stay unbound.
class ChipModule : public sc_core::sc_module {
 public:
  ChipModule(const sc_core::sc_module_name& name, const Chip& chip,
             const DeviceOptions& options = {});
  ~ChipModule() override;

  // For a Runtime, or to map memory and load programs. What takes time must be called from an
  // SC_THREAD, which then waits.
  const std::shared_ptr<Device>& device() const { return device_; }

  // The registers at abi::register_address, and mapped device memory at its own addresses.
  tlm_utils::simple_target_socket_optional<ChipModule> registers{"registers"};
  // High until abi::Register::interrupt is written.
  sc_core::sc_port<sc_core::sc_signal_inout_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> interrupt{
      "interrupt"};
  MemorySocket memory{"memory"};

  // A chip that has tasks, and has been unable to do anything for this long, fails them.
  double timeout_us = 1000;

 private:
  SC_HAS_PROCESS(ChipModule);
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_debug(tlm::tlm_generic_payload& payload);
  void drive_interrupt();
  void watch();

  sc_core::sc_event interrupt_changed_;
  sc_core::sc_event timed_out_;
  std::shared_ptr<Device> device_;
};

}  // namespace npusim
