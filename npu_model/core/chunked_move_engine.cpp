#include "npu_model/core/chunked_move_engine.hpp"

#include <algorithm>

#include "npu_model/core/move_bytes.hpp"

namespace npusim {

ChunkedMoveEngine::ChunkedMoveEngine(const sc_core::sc_module_name& name,
                                     const MoveEngineSetup& setup)
    : MoveEngine(name, setup),
      environment_(setup.environment),
      least_latency_(environment_.chip.cycles_in_ns(environment_.chip.l2_latency_ns)),
      port_bytes_(setup.port_bytes_per_cycle),
      port_reciprocal_((1ULL << 32) / port_bytes_ + 1) {
  chunk_.resize(environment_.chip.dma_chunk_requests);
}

void ChunkedMoveEngine::submit(const Move& move, Cycles earliest) {
  move_ = move;
  cutter_ = RequestCutter(move.operation->instruction, environment_.chip.l2_line_bytes);
  first_chunk_ = true;
  prepare_chunk(std::max(earliest, next_instruction_));
}

void ChunkedMoveEngine::reset() {
  cancel_wake();
  move_ = {};
  next_instruction_ = port_free_ = last_done_ = 0;
  oldest_ = newest_ = 0;
  requests_in_flight_ = 0;
}

void ChunkedMoveEngine::prepare_chunk(Cycles earliest) {
  chunk_size_ = cutter_.cut(chunk_);
  requests_in_flight_ += static_cast<std::int64_t>(chunk_size_);
  Cycles start = std::max(earliest, port_free_);
  while (requests_in_flight_ > environment_.chip.dma_outstanding_requests) {
    const InFlight& oldest = window_[oldest_++];
    start = std::max(start, oldest.done);
    requests_in_flight_ -= oldest.requests;
  }
  wake_at(start);
}

// A burst that goes singly starts as a move of its own would.
Cycles ChunkedMoveEngine::start_turn(std::uint64_t address, Cycles earliest) {
  const Chip& chip = environment_.chip;
  const Cycles start = std::max({earliest, next_instruction_, next_turn_issued_});
  const bool ragged = (address | cutter_.burst_bytes()) % isa::block_bytes != 0;
  next_instruction_ =
      start + std::max(chip.dma_instruction_cycles, ragged ? chip.dma_ragged_cycles : 0);
  next_turn_issued_ += move_.operation->operand_cycles + chip.scalar_issue_cycles;
  return start;
}

void ChunkedMoveEngine::on_wake() {
  if (move_.operation == nullptr) return;  // reset in this very cycle
  const bool singly = move_.operation->turns > 1;
  if (std::exchange(first_chunk_, false)) {
    if (!singly) next_instruction_ = now() + environment_.chip.dma_instruction_cycles;
    next_turn_issued_ = move_.operation->issued;
    setup_.client.move_started(setup_.pipe, now());
    if (move_.operation == nullptr) return;
  }
  const std::span requests(chunk_.data(), chunk_size_);
  Cycles last_start = port_free_ = now();
  Cycles data_beats = 0;
  for (const MemoryRequest& request : requests) {
    if (singly && request.starts_burst) {
      last_start = port_free_ = start_turn(request.address, port_free_);
    }
    const auto beats =
        static_cast<Cycles>((request.bytes + port_bytes_ - 1) * port_reciprocal_ >> 32);
    port_free_ += std::max(beats, environment_.chip.dma_request_cycles);
    data_beats += beats;
  }
  // Answers come in order, one beat a cycle, so a late chunk delays those behind it.
  const Cycles answer_beats = setup_.stores() ? std::ssize(requests) : data_beats;
  const Cycles answered = last_start + send(requests, move_);
  last_done_ = std::max({last_done_ + answer_beats, answered, port_free_ + least_latency_});
  // Bursts that go singly leave the window one by one, as fast as the next ones need it.
  window_[newest_++] = {last_done_ - (last_start - now()), static_cast<std::int64_t>(chunk_size_)};
  if (cutter_.done()) {
    finish_move();
  } else {
    prepare_chunk(now());
  }
}

void ChunkedMoveEngine::finish_move() {
  const Move move = std::exchange(move_, {});
  try {
    if (move.moves_bytes) move_bytes(*move.operation, environment_.memory, setup_.buffers);
  } catch (const Error& error) {
    setup_.client.move_failed(setup_.pipe, error);
    return;
  }
  setup_.client.move_finished(setup_.pipe, last_done_);
  setup_.client.move_sent(setup_.pipe);
}

}  // namespace npusim
