// The core's pipes. In each, operations start in order, may overlap, and finish in order.
#include <algorithm>

#include "base/overloaded.hpp"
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
  for (std::int64_t left = queue_places(operation); left > 0; --left) {
    pipe.start_times[pipe.started++ % max_queue_depth] = at;
  }
  if (waits_for_queue_) revisit(Pipe::scalar);
  environment_.tell(&ChipObserver::started, id_, operation);
}

bool AiCore::try_start(PipeState& pipe, Operation& operation) {
  current_ = &operation;
  prefetch(operation.next);
  const Cycles reached = std::max(operation.issued, pipe.free_at);
  // A wait or a barrier is tried again until it is released.
  const auto reach = [&] {
    if (operation.start == not_yet) note_start(pipe, operation, reached);
  };
  const auto release = [&](Cycles at) {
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
  return visit_unit<SyncInstruction, MoveInstruction, VectorInstruction, CubeInstruction>(
      operation.instruction,
      Overloaded{[&](const WaitFlag& wait) {
                   reach();
                   const auto set_at = flags_.try_take(wait.flag, reached);
                   if (!set_at) return false;
                   revisit(wait.flag.from);
                   return release(*set_at + chip_.sync_flag_cycles);
                 },
                 [&](const Barrier&) {
                   reach();
                   return pipe.unfinished.front() == &operation && release(pipe.drained_at);
                 },
                 [&](const OneOf<SetFlag, CrossCoreSet> auto&) {
                   reach();
                   return occupy(0, 0);
                 },
                 [&](const OneOf<MoveInstruction> auto& move) {
                   const DeviceSide memory = device_side(move);
                   if (memory.empty) {
                     reach();
                     return occupy(0, 0);
                   }
                   pipe.least_pause = memory.ragged ? chip_.dma_ragged_cycles : 0;
                   submit_move(pipe, operation, memory.address, reached);
                   return true;
                 },
                 [&](const OneOf<VectorInstruction> auto&) {
                   std::byte* ub = moves_bytes(operation) ? buffers_.data(Space::ub) : nullptr;
                   if (settle_lengths(operation.instruction, ub)) {
                     enforce_rules(operation, chip_, buffers_, environment_.memory);
                   }
                   if (const auto* gather = std::get_if<GatherMask>(&operation.instruction)) {
                     kept_ = gather->kept();
                   }
                   reach();
                   const Occupancy time = run_vector(operation, chip_, *transposer_, ub, overflow_);
                   if (const Cycles lost = time.cycles - time.without_conflicts; lost != 0) {
                     launch_.task->bank_conflict_cycles += lost;
                     environment_.tell(&ChipObserver::banks_conflicted, id_, operation, lost);
                   }
                   return occupy(time.cycles, chip_.vector_head_cycles);
                 },
                 [&](const OneOf<CubeInstruction> auto&) {
                   reach();
                   LocalBuffers* buffers = environment_.options.timing_only ? nullptr : &buffers_;
                   return occupy(run_cube(operation.instruction, chip_, buffers),
                                 chip_.cube_head_cycles);
                 }});
}

void AiCore::submit_move(PipeState& pipe, Operation& operation, std::uint64_t address, Cycles at) {
  const bool reads_arguments = launch_.arguments.holds({address, address + 1});
  pipe.sending = &operation;
  counters().pipes[index_of(operation.pipe)].paced +=
      operation.turns * std::max(pipe.least_pause, chip_.dma_instruction_cycles);
  engines_[index_of(operation.pipe)]->submit(
      {&operation, launch_.task, moves_bytes(operation), reads_arguments}, at);
}

bool AiCore::try_finish(PipeState& pipe, Operation& operation) {
  if (operation.end == not_yet) return false;
  current_ = &operation;
  operation.end = std::max(operation.end, pipe.drained_at);
  std::optional<Stall> cause;
  if (const auto* set = std::get_if<SetFlag>(&operation.instruction)) {
    const std::optional<Cycles> set_at = flags_.try_set(operation, operation.end);
    if (!set_at) return false;
    if (std::exchange(operation.end, *set_at) < *set_at) cause = static_cast<Stall>(set->flag.to);
    revisit(set->flag.to);
  } else if (const auto* wait = std::get_if<WaitFlag>(&operation.instruction)) {
    cause = static_cast<Stall>(wait->flag.from);
  }
  account(operation.pipe, operation, cause, std::max(operation.start, pipe.drained_at),
          operation.end);
  pipe.drained_at = operation.end;
  counters().pipes[index_of(operation.pipe)].instructions += operation.turns;
  environment_.tell(&ChipObserver::finished, id_, operation);
  if (const auto* signal = std::get_if<CrossCoreSet>(&operation.instruction)) {
    sync_.signal(*this, *signal, operation.end);
  }
  return true;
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
