// Sits between an initiator and a target, and notes each breach of TLM-2.0's base protocol
// (IEEE 1666-2011, clauses 14 and 15.2) by either.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tlm>
#include <vector>

namespace npusim::test {

class ProtocolChecker : public sc_core::sc_module,
                        tlm::tlm_fw_transport_if<>,
                        tlm::tlm_bw_transport_if<> {
 public:
  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

  tlm::tlm_target_socket<> in{"in"};
  tlm::tlm_initiator_socket<> out{"out"};
  std::set<std::string> findings;
  std::int64_t transactions = 0;

 private:
  using Payload = tlm::tlm_generic_payload;
  using Time = sc_core::sc_time;

  // What nobody may change while a transaction is open.
  struct Open {
    std::tuple<tlm::tlm_command, unsigned char*, unsigned, unsigned, unsigned char*> attributes;
    std::vector<unsigned char> written;
    unsigned phase = tlm::BEGIN_REQ;
    Time at;
  };
  // Requests exclude each other, and so do responses.
  struct Exclusion {
    const Payload* holder = nullptr;
    Time free_at;
  };

  void require(bool holds, const char* rule) {
    if (!holds) findings.insert(rule);
  }
  static Time after(const Time& delay) { return sc_core::sc_time_stamp() + delay; }

  static Open snapshot(const Payload& it) {
    return {{it.get_command(), it.get_data_ptr(), it.get_data_length(), it.get_streaming_width(),
             it.get_byte_enable_ptr()},
            {it.get_data_ptr(), it.get_data_ptr() + (it.is_write() ? it.get_data_length() : 0)}};
  }

  void open(const Payload& it) {
    ++transactions;
    require(it.get_data_ptr() != nullptr, "the data pointer is null");
    require(it.get_data_length() > 0, "the length is 0");
    require(it.get_streaming_width() > 0, "the streaming width is 0");
    require(!it.get_byte_enable_ptr() || it.get_byte_enable_length() > 0, "no byte enables");
    require(!it.is_dmi_allowed(), "the DMI hint was not cleared");
    require(it.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE, "the status was not cleared");
    require(!it.has_mm() || it.get_ref_count() > 0, "nobody holds the payload");
    for (const auto& [other, state] : open_) {
      require(other->get_data_ptr() != it.get_data_ptr(), "two transactions share a buffer");
    }
    require(open_.emplace(&it, snapshot(it)).second, "the payload is in use");
  }

  void check_answer(const Payload& it) {
    const Open now = snapshot(it);
    require(now.attributes == open_[&it].attributes, "an attribute changed");
    require(now.written == open_[&it].written, "the data of a write changed");
    require(it.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "the status was not set");
  }

  void b_transport(Payload& payload, Time& delay) override {
    require(sc_core::sc_get_current_process_handle().proc_kind() == sc_core::SC_THREAD_PROC_,
            "b_transport was called from a method");
    open(payload);
    const Time begin = after(delay);
    out->b_transport(payload, delay);
    require(after(delay) >= begin, "time went back");
    check_answer(payload);
    open_.erase(&payload);
  }

  void take(Exclusion& exclusion, const Payload& it, const Time& at, const char* rule) {
    require(exclusion.holder == nullptr && at >= exclusion.free_at, rule);
    exclusion.holder = &it;
  }
  static void release(Exclusion& exclusion, const Payload& it, const Time& at) {
    if (exclusion.holder == &it) exclusion = {nullptr, at};
  }

  void move_to(unsigned phase, bool forward, const Payload& it, const Time& at) {
    if (phase == tlm::BEGIN_REQ) {
      require(it.has_mm(), "nb_transport has no memory manager");
      open(it);
      take(request_, it, at, "a request began before the last had ended");
    } else if (!open_.contains(&it)) {
      return require(false, "a phase came for no open transaction");
    }
    Open& state = open_[&it];
    require(forward == (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP), "the wrong side moved");
    require(phase == tlm::BEGIN_REQ || phase > state.phase, "a phase came out of order");
    require(phase != tlm::END_RESP || state.phase == tlm::BEGIN_RESP, "no response had begun");
    require(at >= state.at, "time went back");
    state.phase = phase;
    state.at = at;
    if (phase != tlm::BEGIN_REQ) release(request_, it, at);
    if (phase == tlm::BEGIN_RESP)
      take(response_, it, at, "a response began before the last had ended");
    if (phase == tlm::END_RESP) close(it, at);
  }

  void close(const Payload& it, const Time& at) {
    if (!open_.contains(&it)) return;
    check_answer(it);
    release(request_, it, at);
    release(response_, it, at);
    open_.erase(&it);
  }

  tlm::tlm_sync_enum pass(bool forward, Payload& payload, tlm::tlm_phase& phase, Time& delay) {
    const unsigned sent = phase;
    const Time sent_delay = delay;
    move_to(sent, forward, payload, after(delay));
    const auto status = forward ? out->nb_transport_fw(payload, phase, delay)
                                : in->nb_transport_bw(payload, phase, delay);
    require(delay >= sent_delay, "time went back");
    if (status == tlm::TLM_ACCEPTED) {
      require(phase == sent && delay == sent_delay, "TLM_ACCEPTED came with a change");
    } else if (status == tlm::TLM_UPDATED) {
      move_to(phase, !forward, payload, after(delay));
    } else {
      close(payload, after(delay));
    }
    return status;
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    return pass(true, payload, phase, delay);
  }
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    return pass(false, payload, phase, delay);
  }
  unsigned transport_dbg(Payload& payload) override { return out->transport_dbg(payload); }
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    return out->get_direct_mem_ptr(payload, dmi);
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    in->invalidate_direct_mem_ptr(first, last);
  }

  std::map<const Payload*, Open> open_;
  Exclusion request_;
  Exclusion response_;
};

}  // namespace npusim::test
