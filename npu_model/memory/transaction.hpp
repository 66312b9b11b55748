// How requests travel over TLM-2.0 sockets. Transactions carry timing only: bytes move in bulk,
// through the memory map's direct pointers.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <span>
#include <tlm>

#include "npu_model/clock.hpp"
#include "npu_model/memory/request.hpp"
#include "npu_model/task_record.hpp"

namespace npusim {

template <class Self>
struct CopyableExtension : tlm::tlm_extension<Self> {
  tlm::tlm_extension_base* clone() const override {
    return new Self(static_cast<const Self&>(*this));
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    static_cast<Self&>(*this) = static_cast<const Self&>(other);
  }

 private:
  CopyableExtension() = default;
  friend Self;
};

// Requests that leave together. The target's annotated delay is the time until the last answer.
struct Chunk : CopyableExtension<Chunk> {
  RequestKind kind = RequestKind::load;
  std::span<const MemoryRequest> requests;
  TaskRecord* task = nullptr;  // whose counters take the traffic
};

// An initiator socket with the one payload that it reuses.
template <class Extension>
class Initiator {
 public:
  explicit Initiator(const char* name) : socket(name) { payload_.set_extension(&extension_); }
  ~Initiator() { payload_.clear_extension(&extension_); }
  Initiator(const Initiator&) = delete;
  Initiator& operator=(const Initiator&) = delete;

  Extension& extension() { return extension_; }

  // Sends the extension as it stands, and returns the target's delay.
  Cycles transport(bool write) {
    payload_.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    socket->b_transport(payload_, delay);
    return static_cast<Cycles>(delay.value());
  }

  tlm_utils::simple_initiator_socket<Initiator> socket;

 private:
  Extension extension_;
  tlm::tlm_generic_payload payload_;
};

class MemoryPort : public Initiator<Chunk> {
 public:
  using Initiator::Initiator;

  // The requests leave now; returns the cycles until the last is answered.
  Cycles send(RequestKind kind, std::span<const MemoryRequest> requests, TaskRecord& task) {
    Chunk& chunk = extension();
    chunk.kind = kind;
    chunk.requests = requests;
    chunk.task = &task;
    return transport(is_write(kind));
  }
};

}  // namespace npusim
