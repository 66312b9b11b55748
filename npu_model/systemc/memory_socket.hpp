// The TLM-2.0 initiator socket behind L2. docs/systemc.md says what crosses it.
#pragma once

#include <memory>
#include <string>
#include <tlm>
#include <type_traits>
#include <utility>

#include "npu_model/replacements.hpp"

namespace npusim {

using OptionalInitiatorSocket =
    tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

// While it is unbound, the built-in HBM serves L2. Change the settings before the simulation
// starts.
class MemorySocket : public OptionalInitiatorSocket {
 public:
  enum class Transport {
    blocking,      // b_transport, from as many threads as the target keeps waiting
    non_blocking,  // nb_transport, with the four phases
  };

  using OptionalInitiatorSocket::bind;
  using OptionalInitiatorSocket::OptionalInitiatorSocket;

  // No transaction depends on the width of the bus, so a target may have any.
  template <unsigned Width>
    requires(Width != 32)
  void bind(tlm::tlm_base_target_socket_b<Width>& target) {
    get_base_port()(target.get_base_interface());
    target.get_base_port()(get_base_interface());
  }

  Transport transport = Transport::blocking;
  // A target that has work, and answers nothing for this long, is at fault.
  double timeout_us = 1000;
};

// For a module with a constructor from its name, the Chip and these arguments, and a target socket
// called `socket`.
template <class Target, class... Arguments>
std::shared_ptr<const MemoryModel> memory_of(std::string name, const Arguments&... arguments) {
  static_assert((!std::is_same_v<Arguments, sc_core::sc_time> && ...),
                "an sc_time counts steps of another simulation's resolution; pass nanoseconds");
  const auto build = [arguments...](MemorySocket& socket, const Chip& chip) {
    auto target = std::make_shared<Target>("memory_model", chip, arguments...);
    socket.bind(target->socket);
    return target;
  };
  return std::make_shared<const MemoryModel>(MemoryModel{std::move(name), build});
}

}  // namespace npusim
