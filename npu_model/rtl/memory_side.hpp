// The far side of the DMA engine's memory channels. It gathers the engine's requests into chunks
// for the memory system, takes the beats of stores, and answers in order, one beat a cycle.
#pragma once

#include <cstddef>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "npu_model/core/move_engine.hpp"

namespace npusim::rtl {

inline constexpr Cycles never = std::numeric_limits<Cycles>::max();

class MemorySide {
 public:
  explicit MemorySide(const MoveEngineSetup& setup);

  // These three follow the engine's outputs, and throw when it breaks the protocol.
  void take_request(const RequestRun& request, const Move& move);
  void note_left_port(Cycles at);
  void take_store_beat(std::span<const std::byte> beat);

  // The requests that memory has yet to hear of.
  std::span<const RequestRun> chunk() const { return chunk_; }
  void close_chunk();
  // Memory has the oldest closed chunk done at `at`, so its answers go in the cycles just before.
  void time_answers(Cycles at);

  // The first cycle that the next beat may take; `never` while that is unknown.
  Cycles next_answer() const;
  void answer(std::span<std::byte> beat);

  void reset();

 private:
  struct Open {
    DeviceAddress address{};
    std::int64_t bytes = 0;
    bool moves_bytes = false;
    isa::SetAtomicAdd atomic;
    std::int64_t beats = 0;  // of its answer
    Cycles first_beat = 0;
    Cycles last_beat = never;
  };

  MemoryMap& memory_;
  bool stores_;
  std::int64_t port_bytes_;
  Cycles latency_;

  std::vector<RequestRun> chunk_;
  std::deque<std::size_t> untimed_chunks_;  // their sizes
  std::deque<Open> open_;
  // How many of the oldest open requests have come this far.
  std::size_t left_port_ = 0;
  std::size_t stored_ = 0;
  std::size_t timed_ = 0;
  std::int64_t answered_beats_ = 0;  // of the oldest
  std::vector<std::byte> line_;      // the bytes of the request whose beats are passing
  std::int64_t stored_bytes_ = 0;
};

}  // namespace npusim::rtl
