// The transaction-level move engine: one event and one transaction for each chunk of requests.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "npu_model/core/move_engine.hpp"
#include "npu_model/memory/request_cutter.hpp"

namespace npusim {

class ChunkedMoveEngine final : public MoveEngine {
 public:
  ChunkedMoveEngine(const sc_core::sc_module_name& name, const MoveEngineSetup& setup);

  void submit(const Move& move, Cycles earliest) override;
  void reset() override;

 private:
  struct InFlight {
    Cycles done = 0;
    std::int64_t requests = 0;
  };

  // What the end of a chunk follows from, beside memory's answer.
  struct Sent {
    std::int64_t requests = 0;
    Cycles answer_beats = 0;
    Cycles last_start = 0;  // of its bursts, from when it was sent
    Cycles earliest_done = 0;
    Cycles end_delay = 0;  // of the move, after its last answer
    bool ends_move = false;
  };

  // A chunk's passage through the core's port.
  struct PortUse {
    Cycles last_start = 0;  // of its bursts
    Cycles free_at = 0;
    Cycles data_beats = 0;
  };

  // Cuts the next chunk, and wakes the engine once the port and the window have room for it.
  void prepare_chunk(Cycles earliest);
  void find_room();
  void on_wake() override;  // sends the chunk
  Cycles beats_of(const RequestRun& run) const;
  PortUse use_port(std::span<const RequestRun> runs, Cycles start) const;
  PortUse use_port_singly(std::span<const RequestRun> runs, Cycles start);
  Cycles nd_cycles() const;
  void enter_window(const Sent& chunk, Cycles answered_at);
  InFlight& in_window(std::size_t n) { return window_[n & (window_.size() - 1)]; }
  void widen_window();
  void answered(Cycles at) override;
  void end_sending(Cycles end_delay, bool finished);

  Environment& environment_;
  Cycles least_latency_;
  std::uint64_t port_bytes_;
  std::uint64_t port_reciprocal_;  // in 32 fractional bits; exact for the sizes of requests

  Move move_;
  RequestKind kind_ = RequestKind::load;
  bool singly_ = false;
  RequestCutter cutter_;
  std::vector<RequestRun> runs_;
  RequestCutter::Cut chunk_;
  Cycles chunk_start_ = 0;
  bool lacks_room_ = false;  // until memory answers
  bool on_nd_engine_ = false;
  bool first_chunk_ = false;
  Cycles next_turn_issued_ = 0;  // of a loop of bursts that go singly

  Cycles next_instruction_ = 0;
  Cycles port_free_ = 0;
  Cycles last_done_ = 0;
  std::deque<Sent> unanswered_;
  // A ring of the chunks whose ends are known. It grows when it is full, since a ring for the worst
  // case would go round all its places, and crowd the host's cache.
  std::vector<InFlight> window_{8};
  std::size_t oldest_ = 0;
  std::size_t newest_ = 0;
  std::int64_t requests_in_flight_ = 0;
};

}  // namespace npusim
