#include "npu_model/memory/line_initiator.hpp"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <utility>

namespace npusim {
namespace {

// Each is a thread with a stack. These keep a MiB in flight, where a 910B's HBM needs a quarter.
constexpr std::size_t most_workers = 2048;

}  // namespace

LineInitiator::LineInitiator(const sc_core::sc_module_name& name, MemorySocket& socket,
                             const Chip& chip, Listener listener)
    : sc_module(name), socket_(socket), chip_(chip), listener_(std::move(listener)) {
  socket.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  SC_METHOD(send_unsent);
  sensitive << may_request_;
  dont_initialize();
}

void LineInitiator::send(const LineTransfer& transfer, std::uint64_t tag) {
  unsent_.push_back({transfer, tag});
  may_request_.notify();
}

void LineInitiator::send_unsent() {
  socket_.transport == MemorySocket::Transport::blocking ? call_worker() : begin_requests();
}

LineInitiator::Payload& LineInitiator::take_next() {
  if (spare_.empty()) spare_.push_back(&payloads_.emplace_back());
  Payload& payload = *spare_.back();
  spare_.pop_back();
  const auto [transfer, tag] = unsent_.front();
  unsent_.pop_front();
  payload.tag = tag;
  const auto bytes = static_cast<unsigned>(transfer.bytes(chip_));
  payload.bytes.assign(bytes, 0);
  payload.set_mm(this);
  payload.acquire();
  payload.set_command(transfer.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload.set_address(transfer.offset(chip_));
  payload.set_data_ptr(payload.bytes.data());
  payload.set_data_length(bytes);
  payload.set_streaming_width(bytes);
  payload.set_byte_enable_ptr(nullptr);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  return payload;
}

void LineInitiator::finish(Payload& payload, const sc_core::sc_time& delay) {
  listener_(payload.tag, payload, delay);
  payload.release();
}

void LineInitiator::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  spare_.push_back(static_cast<Payload*>(payload));
}

// This runs only once the present worker waits, so one serves a target that never does.
void LineInitiator::call_worker() {
  if (worker_called_ || unsent_.empty()) return;
  if (!idle_workers_.empty()) {
    idle_workers_.back()->notify();
    idle_workers_.pop_back();
  } else if (workers_.size() < most_workers) {
    sc_core::sc_spawn([this, &called = workers_.emplace_back()] { work(called); });
  } else {
    return;
  }
  worker_called_ = true;
}

void LineInitiator::work(sc_core::sc_event& called) {
  for (;; sc_core::wait(called)) {
    worker_called_ = false;
    while (!unsent_.empty()) {
      Payload& payload = take_next();
      if (!unsent_.empty()) may_request_.notify();
      sc_core::sc_time delay;
      socket_->b_transport(payload, delay);
      finish(payload, delay);
    }
    idle_workers_.push_back(&called);
  }
}

// No request may begin before the last has ended.
void LineInitiator::begin_requests() {
  while (!unsent_.empty() && open_request_ == nullptr) {
    const sc_core::sc_time& now = sc_core::sc_time_stamp();
    if (now < next_request_) return may_request_.notify(next_request_ - now);
    Payload& payload = take_next();
    open_request_ = &payload;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = socket_->nb_transport_fw(payload, phase, delay);
    const bool responds = status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP;
    const bool done = responds || status == tlm::TLM_COMPLETED;
    if (done || (status == tlm::TLM_UPDATED && phase == tlm::END_REQ)) end_request(payload, delay);
    if (responds) {
      sc_core::sc_time end = delay;
      socket_->nb_transport_fw(payload, phase = tlm::END_RESP, end);
    }
    if (done) finish(payload, delay);
  }
}

void LineInitiator::end_request(const tlm::tlm_generic_payload& payload,
                                const sc_core::sc_time& delay) {
  if (&payload != open_request_) return;
  open_request_ = nullptr;
  next_request_ = sc_core::sc_time_stamp() + delay;
  may_request_.notify(delay);
}

tlm::tlm_sync_enum LineInitiator::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                                  tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) end_request(payload, delay);
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  finish(static_cast<Payload&>(payload), delay);
  return tlm::TLM_COMPLETED;
}

}  // namespace npusim
