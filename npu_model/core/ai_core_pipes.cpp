// The core's pipes. In each, operations start in order, may overlap, and finish in order.
#include <algorithm>

#include "npu_model/core/ai_core.hpp"
#include "npu_model/core/cube_unit.hpp"
#include "npu_model/core/transpose_bytes.hpp"
#include "npu_model/core/vector_bytes.hpp"
#include "npu_model/core/vector_timing.hpp"
#include "npu_model/isa/accesses.hpp"
#include "npu_model/isa/classes.hpp"

namespace npusim {

using isa::Pipe;

namespace {

bool has_bytes(const isa::Instruction& move) {
  if (const auto* load = std::get_if<isa::Load>(&move))
    return load->bursts.count * load->bursts.bytes > 0;
  if (const auto* store = std::get_if<isa::Store>(&move))
    return store->bursts.count * store->bursts.bytes > 0;
  bool any = false;
  isa::for_each_access(move, isa::Space::ub, [&](const isa::Access& /*some*/) { any = true; });
  return any;
}

}  // namespace

void AiCore::run_pipe(Pipe which) {
  PipeState& pipe = state_of(which);
  for (;;) {
    while (pipe.unfinished.front() != pipe.waiting && try_finish(pipe, *pipe.unfinished.front())) {
      kernel_.recycle(pipe.unfinished.pop());
      if (pipe.unfinished.empty()) revisit(Pipe::scalar);
    }
    if (pipe.waiting == nullptr || pipe.sending != nullptr || !try_start(pipe, *pipe.waiting)) {
      return;
    }
    pipe.waiting = pipe.waiting->next;
  }
}

void AiCore::note_start(PipeState& pipe, Operation& operation, Cycles at) {
  operation.start = pipe.free_at = at;
  pipe.start_times[pipe.started++ % max_queue_depth] = at;
  if (waits_for_queue_) revisit(Pipe::scalar);
  environment_.tell(&ChipObserver::started, id_, operation);
}

bool AiCore::try_start(PipeState& pipe, Operation& operation) {
  current_ = &operation;
  prefetch(operation.next);
  const isa::Instruction& instruction = operation.instruction;
  const Cycles reached = std::max(operation.issued, pipe.free_at);
  if (isa::is_move(instruction) && has_bytes(instruction)) {
    pipe.sending = &operation;
    engines_[isa::index_of(operation.pipe)]->submit(
        {&operation, launch_.task, moves_bytes(operation)}, reached);
    return true;
  }

  const auto* wait = std::get_if<isa::WaitFlag>(&instruction);
  if (operation.start == not_yet) {
    note_start(pipe, operation, reached);
    if (wait != nullptr) {
      environment_.tell(&ChipObserver::blocked, id_, operation.pipe,
                        static_cast<Stall>(wait->flag.from), reached);
    }
  }
  if (wait != nullptr) {
    const auto set_at = flags_.try_take(wait->flag, reached);
    if (!set_at) return false;
    revisit(wait->flag.from);
    operation.end = pipe.free_at = std::max(reached, *set_at + chip_.sync_flag_cycles);
    environment_.tell(&ChipObserver::released, id_, operation);
  } else if (std::holds_alternative<isa::Barrier>(instruction)) {
    if (pipe.unfinished.front() != &operation) return false;
    operation.end = pipe.free_at = std::max(reached, pipe.drained_at);
    environment_.tell(&ChipObserver::released, id_, operation);
  } else if (isa::is_one_of<isa::SetFlag, isa::CrossCoreSet>(instruction) ||
             isa::is_move(instruction)) {
    operation.end = reached;
  } else {
    compute(pipe, operation);
  }
  return true;
}

// The pipelines take a new operation while the last is still on its way out.
void AiCore::compute(PipeState& pipe, Operation& operation) {
  if (operation.pipe == Pipe::vector) {
    pipe.free_at += compute_vector(operation);
    operation.end = pipe.free_at + chip_.vector_head_cycles;
    return;
  }
  if (!environment_.options.timing_only) compute_in_cube(operation.instruction, buffers_);
  pipe.free_at += cube_occupancy(operation.instruction, chip_);
  operation.end = pipe.free_at + chip_.cube_head_cycles;
}

Cycles AiCore::compute_vector(const Operation& operation) {
  std::byte* ub = moves_bytes(operation) ? buffers_.data(isa::Space::ub) : nullptr;
  const auto transpose = [&](const isa::TransposeBlocks& blocks) {
    const Cycles cycles = transposer_->submit(blocks, ub, operation.start);
    return Occupancy{cycles, std::min(cycles, blocks.repeats * transpose_repeat_cycles)};
  };
  Occupancy occupancy;
  if (const auto* blocks = std::get_if<isa::TransposeBlocks>(&operation.instruction)) {
    occupancy = transpose(*blocks);
  } else if (const auto* tile = std::get_if<isa::TransposeTile>(&operation.instruction)) {
    occupancy = transpose(as_blocks(*tile));
  } else {
    if (ub != nullptr) overflow_ |= compute_in_ub(operation.instruction, ub);
    occupancy = vector_occupancy(operation.instruction, chip_);
  }
  launch_.task->bank_conflict_cycles += occupancy.cycles - occupancy.without_conflicts;
  return occupancy.cycles;
}

bool AiCore::try_finish(PipeState& pipe, Operation& operation) {
  if (operation.end == not_yet) return false;
  current_ = &operation;
  operation.end = std::max(operation.end, pipe.drained_at);
  std::optional<Stall> cause;
  if (const auto* set = std::get_if<isa::SetFlag>(&operation.instruction)) {
    if (!flags_.try_set(operation, operation.end)) return false;
    revisit(set->flag.to);
  } else if (const auto* wait = std::get_if<isa::WaitFlag>(&operation.instruction)) {
    cause = static_cast<Stall>(wait->flag.from);
  }
  account(operation.pipe, operation, cause, std::max(operation.start, pipe.drained_at),
          operation.end);
  pipe.drained_at = operation.end;
  ++counters_.pipes[isa::index_of(operation.pipe)].instructions;
  environment_.tell(&ChipObserver::finished, id_, operation);
  if (const auto* signal = std::get_if<isa::CrossCoreSet>(&operation.instruction)) {
    sync_.signal(*this, *signal, operation.end);
  }
  return true;
}

void AiCore::EngineLink::move_started(Cycles at) {
  if (core_.phase_ != Phase::running) return;
  PipeState& pipe = core_.state_of(pipe_);
  // The end of this move will release the other pipes.
  for (const PipeState& other : core_.pipes_) prefetch(other.waiting);
  try {
    core_.note_start(pipe, *pipe.sending, at);
  } catch (const Error& error) {
    core_.fail_block(pipe.sending, error, at);
  }
  if (core_.to_visit_ != 0) core_.advance();
}

void AiCore::EngineLink::move_sent() {
  if (core_.phase_ != Phase::running) return;
  PipeState& pipe = core_.state_of(pipe_);
  pipe.sending = nullptr;
  pipe.free_at = std::max(pipe.free_at, core_.environment_.clock.now());
  core_.revisit(pipe_);
  core_.advance();
}

void AiCore::EngineLink::move_finished(Cycles at) {
  if (core_.phase_ != Phase::running) return;
  PipeState& pipe = core_.state_of(pipe_);
  Operation* move = pipe.unfinished.front();
  while (move->end != not_yet) move = move->next;
  move->end = at;
  if (pipe_ != Pipe::mte2) core_.sync_.memory_written(at);
  // The engine still holds the move that it is sending, and says next that it has sent it.
  if (move == pipe.sending) return;
  core_.revisit(pipe_);
  core_.advance();
}

void AiCore::EngineLink::move_failed(const Error& error) {
  if (core_.phase_ != Phase::running) return;
  const PipeState& pipe = core_.state_of(pipe_);
  core_.fail_block(pipe.sending != nullptr ? pipe.sending : pipe.unfinished.front(), error,
                   core_.environment_.clock.now());
}

}  // namespace npusim
