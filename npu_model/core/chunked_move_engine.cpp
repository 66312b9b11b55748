#include "npu_model/core/chunked_move_engine.hpp"

#include <algorithm>
#include <cmath>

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
  const auto* nd = std::get_if<isa::LoadNd>(&move.operation->instruction);
  on_nd_engine_ = nd != nullptr && !nd->looped;
  first_chunk_ = true;
  prepare_chunk(std::max(earliest, next_instruction_));
}

void ChunkedMoveEngine::reset() {
  cancel_wake();
  move_ = {};
  next_instruction_ = port_free_ = last_done_ = 0;
  unanswered_.clear();
  lacks_room_ = false;
  oldest_ = newest_ = 0;
  requests_in_flight_ = 0;
}

void ChunkedMoveEngine::prepare_chunk(Cycles earliest) {
  chunk_size_ = cutter_.cut(chunk_);
  requests_in_flight_ += static_cast<std::int64_t>(chunk_size_);
  chunk_start_ = std::max(earliest, port_free_);
  find_room();
}

void ChunkedMoveEngine::find_room() {
  while (requests_in_flight_ > environment_.chip.dma_outstanding_requests) {
    lacks_room_ = oldest_ == newest_;
    if (lacks_room_) return;
    const InFlight& oldest = window_[oldest_++ % window_.size()];
    if (oldest.done > chunk_start_) {
      move_.task->window_waits[isa::index_of(setup_.pipe)] += oldest.done - chunk_start_;
      chunk_start_ = oldest.done;
    }
    requests_in_flight_ -= oldest.requests;
  }
  wake_at(chunk_start_);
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

// What the N-dimensional engine takes to lay the chunk's runs into the buffer.
Cycles ChunkedMoveEngine::nd_cycles() const {
  const Chip& chip = environment_.chip;
  const auto run_bytes = static_cast<double>(cutter_.burst_bytes());
  const double runs = static_cast<double>(cutter_.bytes_cut()) / run_bytes;
  return std::llround(runs * std::max(run_bytes, static_cast<double>(chip.nddma_least_run_bytes)) /
                      chip.nddma_bytes_per_cycle());
}

void ChunkedMoveEngine::on_wake() {
  const bool singly = move_.operation->turns > 1;
  if (std::exchange(first_chunk_, false)) {
    if (!singly) next_instruction_ = now() + environment_.chip.dma_instruction_cycles;
    next_turn_issued_ = move_.operation->issued;
    setup_.client.move_started(setup_.pipe, now());
    if (move_.operation == nullptr) return;
  }
  const std::span requests(chunk_.data(), chunk_size_);
  const Cycles start = now();
  Cycles last_start = port_free_ = start;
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
  if (on_nd_engine_) {
    const Cycles laying = nd_cycles();
    move_.task->nddma_cycles += laying;
    port_free_ = std::max(port_free_, start + laying);
  }
  const Sent chunk{.requests = std::ssize(requests),
                   .answer_beats = setup_.stores() ? std::ssize(requests) : data_beats,
                   .last_start = last_start - start,
                   .earliest_done = port_free_ + least_latency_,
                   .end_delay = on_nd_engine_ ? environment_.chip.nddma_latency_cycles : 0,
                   .ends_move = cutter_.done()};
  const std::optional<Cycles> answered_at = send(requests, move_);
  answered_at ? enter_window(chunk, *answered_at) : unanswered_.push_back(chunk);
  chunk.ends_move ? end_sending(chunk, answered_at.has_value()) : prepare_chunk(start);
}

void ChunkedMoveEngine::enter_window(const Sent& chunk, Cycles answered_at) {
  // Answers come in order, one beat a cycle, so a late chunk delays those behind it.
  last_done_ = std::max(
      {last_done_ + chunk.answer_beats, answered_at + chunk.last_start, chunk.earliest_done});
  // Bursts that go singly leave the window one by one, as fast as the next ones need it.
  window_[newest_++ % window_.size()] = {last_done_ - chunk.last_start, chunk.requests};
}

void ChunkedMoveEngine::answered(Cycles at) {
  const Sent chunk = unanswered_.front();
  unanswered_.pop_front();
  enter_window(chunk, at);
  if (lacks_room_) find_room();
  if (chunk.ends_move) setup_.client.move_finished(setup_.pipe, last_done_ + chunk.end_delay);
}

void ChunkedMoveEngine::end_sending(const Sent& last, bool finished) {
  if (!moved_bytes(std::exchange(move_, {}))) return;
  if (finished) setup_.client.move_finished(setup_.pipe, last_done_ + last.end_delay);
  setup_.client.move_sent(setup_.pipe);
}

}  // namespace npusim
