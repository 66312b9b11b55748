// The core's pipes. In each, operations start in order, may overlap, and finish in order.
#include <algorithm>

#include "npu_model/core/ai_core.hpp"
#include "npu_model/core/chosen_elements.hpp"
#include "npu_model/core/cube_unit.hpp"
#include "npu_model/core/rules.hpp"
#include "npu_model/core/vector_unit.hpp"
#include "npu_model/isa/accesses.hpp"

namespace npusim {
namespace {

using namespace isa;

// What a pipe needs to know of a move's bytes in device memory.
struct DeviceSide {
  std::uint64_t address = 0;
  bool empty = true;
  bool ragged = false;  // a burst starts or ends inside a block
};

DeviceSide device_side(const OneOf<MoveInstruction> auto& move) {
  DeviceSide side;
  AccessLister(Space::ub, [&](const Access& access) {
    if (access.space != Space::gm) return;
    std::uint64_t bits = access.address | access.bytes;
    for (const Access::Axis& axis : access.axes) bits |= axis.count > 1 ? axis.pitch_bytes : 0;
    side = {access.address, access.empty(), bits % block_bytes != 0};
  })(move);
  return side;
}

// Threads set their own pace, and read no arguments.
DeviceSide device_side(const ThreadCopy& copy) { return {raw(copy.src), copy.count == 0}; }

}  // namespace

[[gnu::always_inline]] inline void AiCore::note_start(PipeState& pipe, Operation& operation,
                                                      Cycles at) {
  operation.start = pipe.free_at = at;
  std::int64_t left = queue_places(operation);
  do {
    pipe.start_times[pipe.started++ % max_queue_depth] = at;
  } while (--left > 0);
  if (waits_for_queue_) revisit(Pipe::scalar);
  environment_.tell(&ChipObserver::started, id_, operation);
}

// Returns false for a move of no bytes.
bool AiCore::submit_move(PipeState& pipe, Operation& operation, Cycles at) {
  const DeviceSide memory = visit_unit<MoveInstruction>(
      operation.instruction, [](const auto& move) { return device_side(move); });
  if (memory.empty) return false;
  const bool reads_arguments = launch_.arguments.holds({memory.address, memory.address + 1});
  pipe.least_pause = memory.ragged ? chip_.dma_ragged_cycles : 0;
  pipe.sending = &operation;
  counters().pipes[index_of(operation.pipe)].paced +=
      operation.turns * std::max(pipe.least_pause, chip_.dma_instruction_cycles);
  engines_[index_of(operation.pipe)]->submit(
      {&operation, launch_.task, moves_bytes(operation), reads_arguments}, at);
  return true;
}

// Returns the cycles for which it occupies the pipe.
Cycles AiCore::start_vector(PipeState& pipe, Operation& operation, Cycles at) {
  std::byte* ub = moves_bytes(operation) ? buffers_.data(Space::ub) : nullptr;
  if (settle_lengths(operation.instruction, ub)) {
    enforce_rules(operation, chip_, buffers_, environment_.memory);
  }
  if (const auto* gather = std::get_if<GatherMask>(&operation.instruction)) kept_ = gather->kept();
  note_start(pipe, operation, at);
  const Occupancy time = run_vector(operation, chip_, *transposer_, ub, overflow_);
  if (const Cycles lost = time.cycles - time.without_conflicts; lost != 0) {
    launch_.task->bank_conflict_cycles += lost;
    environment_.tell(&ChipObserver::banks_conflicted, id_, operation, lost);
  }
  return time.cycles;
}

[[gnu::always_inline]] inline bool AiCore::try_start(PipeState& pipe, Operation& operation) {
  current_ = &operation;
  const Cycles reached = std::max(operation.issued, pipe.free_at);
  const auto release = [&](Cycles at) __attribute__((always_inline)) {
    operation.end = pipe.free_at = std::max(reached, at);
    environment_.tell(&ChipObserver::released, id_, operation);
    return true;
  };
  // The pipelines take a new operation while the last is still on its way out.
  const auto occupy = [&](Cycles cycles, Cycles depth) {
    pipe.free_at += cycles;
    operation.end = pipe.free_at + depth;
    return true;
  };
  if (operation.action == Action::vector) {
    return occupy(start_vector(pipe, operation, reached), chip_.vector_head_cycles);
  }
  if (operation.action == Action::move && submit_move(pipe, operation, reached)) return true;
  // A wait or a barrier is tried again until it is released.
  if (operation.start == not_yet) note_start(pipe, operation, reached);
  if (operation.action == Action::wait_flag) {
    const Cycles set_at = flags_.try_take(operation.flag, reached);
    if (set_at == not_yet) return false;
    revisit(operation.flag.from);
    return release(set_at + chip_.sync_flag_cycles);
  }
  if (operation.action == Action::barrier) {
    return pipe.unfinished.front() == &operation && release(pipe.drained_at);
  }
  if (operation.action == Action::cube) {
    LocalBuffers* buffers = environment_.options.timing_only ? nullptr : &buffers_;
    return occupy(run_cube(operation.instruction, chip_, buffers), chip_.cube_head_cycles);
  }
  return occupy(0, 0);
}

[[gnu::always_inline]] inline bool AiCore::try_finish(PipeState& pipe, Operation& operation) {
  if (operation.end == not_yet) return false;
  current_ = &operation;
  const Cycles from = std::max(operation.start, pipe.drained_at);
  const Cycles end = operation.end = std::max(operation.end, pipe.drained_at);
  if (operation.action == Action::set_flag) {
    const Cycles set_at = flags_.try_set(operation, end);
    if (set_at == not_yet) return false;
    operation.end = set_at;
    revisit(operation.flag.to);
    account(operation.pipe, operation, static_cast<Stall>(operation.flag.to), from, set_at);
  } else if (operation.action == Action::wait_flag) {
    account(operation.pipe, operation, static_cast<Stall>(operation.flag.from), from, end);
  } else {
    account(operation.pipe, operation, std::nullopt, from, end);
  }
  pipe.drained_at = operation.end;
  counters().pipes[index_of(operation.pipe)].instructions += operation.turns;
  environment_.tell(&ChipObserver::finished, id_, operation);
  if (operation.action == Action::signal) {
    sync_.signal(*this, std::get<CrossCoreSet>(operation.instruction), operation.end);
  }
  return true;
}

void AiCore::run_pipe(Pipe which) {
  PipeState& pipe = state_of(which);
  for (;;) {
    while (pipe.unfinished.front() != pipe.waiting && try_finish(pipe, *pipe.unfinished.front())) {
      kernel_.recycle(pipe.unfinished.pop());
      if (pipe.unfinished.empty()) revisit(Pipe::scalar);
    }
    Operation* const waiting = pipe.waiting;
    if (waiting == nullptr || pipe.sending != nullptr) return;
    prefetch(waiting->next);
    if (!try_start(pipe, *waiting)) return;
    pipe.waiting = waiting->next;
  }
}

void AiCore::move_started(Pipe which, Cycles at) {
  if (phase_ != Phase::running) return;
  PipeState& pipe = state_of(which);
  // The end of this move will release the other pipes.
  for (const PipeState& other : pipes_) prefetch(other.waiting);
  try {
    note_start(pipe, *pipe.sending, at);
    pipe.free_at += pipe.least_pause;
  } catch (const Error& error) {
    fail_block(pipe.sending, error, at);
  }
  if (to_visit_ != 0) advance();
}

void AiCore::move_sent(Pipe which) {
  if (phase_ != Phase::running) return;
  PipeState& pipe = state_of(which);
  pipe.sending = nullptr;
  pipe.free_at = std::max(pipe.free_at, now());
  revisit(which);
  advance();
}

void AiCore::move_finished(Pipe which, Cycles at) {
  if (phase_ != Phase::running) return;
  PipeState& pipe = state_of(which);
  Operation* move = pipe.unfinished.front();
  while (move->end != not_yet) move = move->next;
  move->end = at;
  if (which != Pipe::mte2) sync_.memory_written(at);
  // The engine still holds the move that it is sending, and says next that it has sent it.
  if (move == pipe.sending) return;
  revisit(which);
  advance();
}

void AiCore::move_failed(Pipe which, const Error& error) {
  if (phase_ != Phase::running) return;
  const PipeState& pipe = state_of(which);
  fail_block(pipe.sending != nullptr ? pipe.sending : pipe.unfinished.front(), error, now());
}

}  // namespace npusim
