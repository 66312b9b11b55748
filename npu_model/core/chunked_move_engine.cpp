#include "npu_model/core/chunked_move_engine.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace npusim {

ChunkedMoveEngine::ChunkedMoveEngine(const sc_core::sc_module_name& name,
                                     const MoveEngineSetup& setup)
    : MoveEngine(name, setup),
      environment_(setup.environment),
      least_latency_(environment_.chip.cycles_in_ns(environment_.chip.l2_latency_ns)),
      port_bytes_(setup.port_bytes_per_cycle),
      port_reciprocal_((1ULL << 32) / port_bytes_ + 1) {
  runs_.resize(environment_.chip.dma_chunk_requests);
}

void ChunkedMoveEngine::submit(const Move& move, Cycles earliest) {
  // Only what is needed later. One load of both flags would wait for their separate stores.
  move_ = {move.operation, move.task, move.moves_bytes};
  kind_ = kind_of(move);
  std::construct_at(&cutter_, move.operation->instruction, environment_.chip.l2_line_bytes);
  const auto* nd = std::get_if<isa::LoadNd>(&move.operation->instruction);
  on_nd_engine_ = nd != nullptr && !nd->looped;
  singly_ = move.operation->turns > 1;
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

[[gnu::always_inline]] inline void ChunkedMoveEngine::prepare_chunk(Cycles earliest) {
  chunk_ = cutter_.cut(runs_);
  requests_in_flight_ += chunk_.requests;
  chunk_start_ = std::max(earliest, port_free_);
  find_room();
}

[[gnu::always_inline]] inline void ChunkedMoveEngine::find_room() {
  while (requests_in_flight_ > environment_.chip.dma_outstanding_requests) {
    lacks_room_ = oldest_ == newest_;
    if (lacks_room_) return;
    const InFlight& oldest = in_window(oldest_++);
    if (oldest.done > chunk_start_) {
      move_.task->window_waits[isa::index_of(setup_.pipe)] += oldest.done - chunk_start_;
      chunk_start_ = oldest.done;
    }
    requests_in_flight_ -= oldest.requests;
  }
  wake_at(chunk_start_);
}

[[gnu::always_inline]] inline Cycles ChunkedMoveEngine::beats_of(const RequestRun& run) const {
  return static_cast<Cycles>((run.bytes + port_bytes_ - 1) * port_reciprocal_ >> 32);
}

[[gnu::always_inline]] inline ChunkedMoveEngine::PortUse ChunkedMoveEngine::use_port(
    std::span<const RequestRun> runs, Cycles start) const {
  const Cycles least_on_port = environment_.chip.dma_request_cycles;
  PortUse use{start, start};
  for (const RequestRun& run : runs) {
    const Cycles beats = beats_of(run);
    use.free_at += run.count * std::max(beats, least_on_port);
    use.data_beats += run.count * beats;
  }
  return use;
}

// Each burst starts as a move of its own would. Copies of members stay in registers.
ChunkedMoveEngine::PortUse ChunkedMoveEngine::use_port_singly(std::span<const RequestRun> runs,
                                                              Cycles start) {
  const Chip& chip = environment_.chip;
  const Cycles issue = move_.operation->operand_cycles + chip.scalar_issue_cycles;
  const Cycles ragged_pause = std::max(chip.dma_instruction_cycles, chip.dma_ragged_cycles);
  Cycles next_instruction = next_instruction_;
  Cycles issued = next_turn_issued_;
  PortUse use{start, start};
  for (const RequestRun& run : runs) {
    const Cycles beats = beats_of(run);
    const Cycles on_port = std::max(beats, chip.dma_request_cycles);
    if (run.bursts > 0) {
      const bool ragged = (run.address | cutter_.burst_bytes()) % isa::block_bytes != 0;
      const Cycles pause = ragged ? ragged_pause : chip.dma_instruction_cycles;
      use.free_at = use.last_start = std::max({use.free_at, next_instruction, issued});
      if (const std::int64_t more = run.bursts - 1; more > 0) {
        use.last_start =
            std::max(use.last_start + more * std::max(pause, on_port), issued + more * issue);
        use.free_at = use.last_start - more * on_port;
        issued += more * issue;
      }
      next_instruction = use.last_start + pause;
      issued += issue;
    }
    use.free_at += run.count * on_port;
    use.data_beats += run.count * beats;
  }
  next_instruction_ = next_instruction;
  next_turn_issued_ = issued;
  return use;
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
  if (std::exchange(first_chunk_, false)) {
    if (!singly_) next_instruction_ = now() + environment_.chip.dma_instruction_cycles;
    next_turn_issued_ = move_.operation->issued;
    setup_.client.move_started(setup_.pipe, now());
    if (move_.operation == nullptr) return;
  }
  const Cycles start = now();
  const std::span runs(runs_.data(), chunk_.runs);
  const PortUse use = singly_ ? use_port_singly(runs, start) : use_port(runs, start);
  port_free_ = use.free_at;
  if (on_nd_engine_) {
    const Cycles laying = nd_cycles();
    move_.task->nddma_cycles += laying;
    port_free_ = std::max(port_free_, start + laying);
  }
  const Sent chunk{.requests = chunk_.requests,
                   .answer_beats = setup_.stores() ? chunk_.requests : use.data_beats,
                   .last_start = use.last_start - start,
                   .earliest_done = port_free_ + least_latency_,
                   .end_delay = on_nd_engine_ ? environment_.chip.nddma_latency_cycles : 0,
                   .ends_move = cutter_.done()};
  const std::optional<Cycles> answered_at =
      port.send(kind_, runs, *move_.task, std::ssize(runs) == chunk_.requests);
  answered_at ? enter_window(chunk, *answered_at) : unanswered_.push_back(chunk);
  chunk.ends_move ? end_sending(chunk.end_delay, answered_at.has_value()) : prepare_chunk(start);
}

[[gnu::always_inline]] inline void ChunkedMoveEngine::enter_window(const Sent& chunk,
                                                                   Cycles answered_at) {
  // Answers come in order, one beat a cycle, so a late chunk delays those behind it.
  last_done_ = std::max(
      {last_done_ + chunk.answer_beats, answered_at + chunk.last_start, chunk.earliest_done});
  if (newest_ - oldest_ == window_.size()) widen_window();
  // Bursts that go singly leave the window one by one, as fast as the next ones need it.
  in_window(newest_++) = {last_done_ - chunk.last_start, chunk.requests};
}

// With each entry in both halves, it is found under either size.
void ChunkedMoveEngine::widen_window() {
  const std::size_t size = window_.size();
  window_.resize(2 * size);
  std::copy_n(window_.data(), size, window_.data() + size);
}

void ChunkedMoveEngine::answered(Cycles at) {
  const Sent chunk = unanswered_.front();
  unanswered_.pop_front();
  enter_window(chunk, at);
  if (lacks_room_) find_room();
  if (chunk.ends_move) setup_.client.move_finished(setup_.pipe, last_done_ + chunk.end_delay);
}

void ChunkedMoveEngine::end_sending(Cycles end_delay, bool finished) {
  if (!moved_bytes(std::exchange(move_, {}))) return;
  if (finished) setup_.client.move_finished(setup_.pipe, last_done_ + end_delay);
  setup_.client.move_sent(setup_.pipe);
}

}  // namespace npusim
