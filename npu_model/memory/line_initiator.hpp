// Speaks TLM-2.0's base protocol on the memory socket: one transaction for each transfer.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "npu_model/chip/chip.hpp"
#include "npu_model/memory/request.hpp"
#include "npu_model/systemc/memory_socket.hpp"

namespace npusim {

class LineInitiator final : public sc_core::sc_module,
                            private tlm::tlm_bw_transport_if<>,
                            private tlm::tlm_mm_interface {
 public:
  // Hears of each response, which takes effect after the delay.
  using Listener = std::function<void(std::uint64_t tag, const tlm::tlm_generic_payload& payload,
                                      const sc_core::sc_time& delay)>;

  SC_HAS_PROCESS(LineInitiator);
  LineInitiator(const sc_core::sc_module_name& name, MemorySocket& socket, const Chip& chip,
                Listener listener);

  void send(const LineTransfer& transfer, std::uint64_t tag);
  // What the target already has runs its course.
  void drop_unsent() { unsent_.clear(); }

 private:
  struct Request {
    LineTransfer transfer;
    std::uint64_t tag = 0;
  };
  struct Payload : tlm::tlm_generic_payload {
    std::vector<unsigned char> bytes;
    std::uint64_t tag = 0;
  };

  void send_unsent();
  Payload& take_next();
  void finish(Payload& payload, const sc_core::sc_time& delay);
  void free(tlm::tlm_generic_payload* payload) override;

  void call_worker();
  void work(sc_core::sc_event& called);

  void begin_requests();
  void end_request(const tlm::tlm_generic_payload& payload, const sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

  MemorySocket& socket_;
  const Chip& chip_;
  Listener listener_;
  std::deque<Request> unsent_;
  std::deque<Payload> payloads_;
  std::vector<Payload*> spare_;

  std::deque<sc_core::sc_event> workers_;  // what calls each
  std::vector<sc_core::sc_event*> idle_workers_;
  bool worker_called_ = false;

  const tlm::tlm_generic_payload* open_request_ = nullptr;  // awaits END_REQ
  sc_core::sc_time next_request_;
  sc_core::sc_event may_request_;
};

}  // namespace npusim
