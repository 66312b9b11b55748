// The core's scalar unit: it checks and issues every instruction, and runs its own.
#include <algorithm>
#include <cstring>

#include "base/overloaded.hpp"
#include "npu_model/core/ai_core.hpp"
#include "npu_model/core/rules.hpp"
#include "npu_model/core/vector_unit.hpp"

namespace npusim {
namespace {

using namespace isa;

// A kernel that issues this many scalar instructions and nothing else is taken to be spinning.
constexpr std::int64_t watchdog_instructions = 1 << 22;

constexpr std::int64_t word_bytes = 8;

std::optional<Stall> stall_of(const Instruction& instruction) {
  using Cause = std::optional<Stall>;
  return visit_unit<ScalarInstruction, SyncInstruction>(
      instruction,
      Overloaded{
          [](const WaitFlag& i) -> Cause { return static_cast<Stall>(i.flag.from); },
          [](const SetFlag& i) -> Cause {
            return i.patient ? Cause(static_cast<Stall>(i.flag.to)) : std::nullopt;
          },
          [](const Barrier&) -> Cause { return Stall::barrier; },
          [](const OneOf<CrossCoreWait, PollSlots> auto&) -> Cause { return Stall::other_cores; },
          [](const OneOf<ScalarRead, ScalarWrite, CleanCache> auto&) -> Cause {
            return Stall::scalar_memory;
          },
          [](const OneOf<ScalarWork, ScalarMove, ReadStatus, SetAtomicAdd, CrossCoreSet> auto&)
              -> Cause { return std::nullopt; }});
}

}  // namespace

void AiCore::run_scalar() {
  while (Operation* operation = kernel_.supplied().front()) {
    current_ = operation;
    prefetch(operation->next);
    if (!(operation->pipe == Pipe::scalar ? execute_scalar(*operation) : enqueue(*operation))) {
      return;
    }
  }
}

[[gnu::always_inline]] inline bool AiCore::enqueue(Operation& operation) {
  PipeState& pipe = state_of(operation.pipe);
  const std::int64_t places = queue_places(operation);
  const std::int64_t must_have_started = pipe.issued + places - 1 - queue_depth_;
  if (must_have_started >= pipe.started) {
    if (!std::exchange(waits_for_queue_, true)) {
      environment_.tell(&ChipObserver::blocked, id_, Stall::queue_full, scalar_time_);
    }
    return false;
  }
  waits_for_queue_ = false;
  // Most instructions are flags and barriers, which touch no memory.
  if (operation.action < Action::barrier) {
    enforce_flag_rules(operation.flag, id_.kind, chip_);
  } else if (operation.action == Action::barrier) {
    require_pipe(id_.kind, operation.pipe);
  } else {
    enforce_rules(operation, chip_, buffers_, environment_.memory);
  }
  const Cycles room_at =
      must_have_started < 0
          ? scalar_time_
          : std::max(scalar_time_, pipe.start_times[must_have_started % max_queue_depth]);
  const Cycles turn_cycles = operation.operand_cycles + chip_.scalar_issue_cycles;
  operation.issued = room_at + turn_cycles;
  account(Pipe::scalar, operation, Stall::queue_full, scalar_time_, room_at);
  scalar_time_ = room_at + operation.turns * turn_cycles;
  account(Pipe::scalar, operation, std::nullopt, room_at, scalar_time_);
  scalar_streak_ = 0;

  pipe.unfinished.push(kernel_.supplied().pop());
  if (pipe.waiting == nullptr) {
    pipe.waiting = &operation;
    revisit(operation.pipe);
  }
  pipe.issued += places;
  environment_.tell(&ChipObserver::issued, id_, operation);
  return true;
}

bool AiCore::execute_scalar(Operation& operation) {
  const std::optional<Stall> cause = stall_of(operation.instruction);
  if (operation.start == not_yet) {
    if (++scalar_streak_ > watchdog_instructions && kernel_.is_watched()) {
      fail(ErrorCode::vector_core_timeout, "the scalar unit spins without issuing any work");
    }
    enforce_rules(operation, chip_, buffers_, environment_.memory);
    operation.issued = operation.start = scalar_time_;
    environment_.tell(&ChipObserver::issued, id_, operation);
    environment_.tell(&ChipObserver::started, id_, operation);
    if (cause) environment_.tell(&ChipObserver::blocked, id_, *cause, scalar_time_);
  }
  const std::optional<ScalarCost> cost = try_scalar(operation);
  if (!cost) return false;
  const Cycles ready_at = std::max(scalar_time_, cost->ready_at);
  operation.end = ready_at + operation.operand_cycles + cost->work;
  if (cause) environment_.tell(&ChipObserver::released, id_, operation);
  account(Pipe::scalar, operation, cause, scalar_time_, ready_at);
  account(Pipe::scalar, operation, std::nullopt, ready_at, operation.end);
  scalar_time_ = operation.end;
  ++counters().pipes[index_of(Pipe::scalar)].instructions;
  environment_.tell(&ChipObserver::finished, id_, operation);
  kernel_.recycle(kernel_.supplied().pop());
  return true;
}

std::optional<AiCore::ScalarCost> AiCore::try_scalar(const Operation& operation) {
  using Outcome = std::optional<ScalarCost>;
  const Cycles issue = chip_.scalar_issue_cycles;
  return visit_unit<ScalarInstruction, SyncInstruction>(
      operation.instruction,
      Overloaded{[&](const ScalarWork& i) -> Outcome { return ScalarCost{i.cycles}; },
                 [&](const ScalarMove& i) -> Outcome {
                   if (moves_bytes(operation))
                     execute_in_ub(operation.instruction, buffers_.data(Space::ub));
                   return ScalarCost{i.count * chip_.scalar_move_cycles};
                 },
                 [&](const ScalarRead& i) { return try_read(operation, i); },
                 [&](const ScalarWrite& i) { return try_write(operation, i); },
                 [&](const PollSlots& i) { return try_poll(operation, i); },
                 [&](const CleanCache& i) { return try_clean(i); },
                 [&](const ReadStatus& i) -> Outcome {
                   const std::int64_t value = take_status(i.which);
                   if (kernel_.answer().size() == sizeof(value) && operation.next == nullptr) {
                     std::memcpy(kernel_.answer().data(), &value, sizeof(value));
                   }
                   return ScalarCost{issue};
                 },
                 [&](const SetFlag& i) -> Outcome {
                   const Cycles set_at =
                       flags_.try_set(operation, scalar_time_ + operation.operand_cycles + issue);
                   if (set_at == not_yet) return std::nullopt;
                   revisit(i.flag.to);
                   return ScalarCost{issue, set_at - operation.operand_cycles - issue};
                 },
                 [&](const WaitFlag& i) -> Outcome {
                   const Cycles set_at = flags_.try_take(i.flag, scalar_time_);
                   if (set_at == not_yet) return std::nullopt;
                   revisit(i.flag.from);
                   return ScalarCost{issue, set_at + chip_.sync_flag_cycles};
                 },
                 [&](const Barrier&) { return try_drain(); },
                 [&](const CrossCoreWait& i) -> Outcome {
                   std::vector<Cycles>& counter = sync_counters_[i.id];
                   if (counter.empty()) return std::nullopt;
                   const Cycles raised_at = counter.front();
                   counter.erase(counter.begin());
                   return ScalarCost{issue, raised_at};
                 },
                 // One only sets a mode, and the rules keep the other off this pipe.
                 [&](const OneOf<SetAtomicAdd, CrossCoreSet> auto&) -> Outcome {
                   return ScalarCost{issue};
                 }});
}

std::int64_t AiCore::take_status(Status which) {
  switch (which) {
    case Status::overflow: return std::exchange(overflow_, false) ? 1 : 0;
    case Status::kept: return kept_;
    case Status::clock: break;
  }
  return scalar_time_;
}

std::optional<AiCore::ScalarCost> AiCore::try_drain() {
  ScalarCost cost{chip_.scalar_issue_cycles};
  for (const PipeState& pipe : pipes_) {
    if (!pipe.unfinished.empty()) return std::nullopt;
    cost.ready_at = std::max(cost.ready_at, pipe.drained_at);
  }
  return cost;
}

bool AiCore::clock_has_reached(Cycles time) {
  if (now() >= time) return true;
  wake_at(time);
  return false;
}

std::optional<AiCore::ScalarCost> AiCore::try_read(const Operation& operation,
                                                   const ScalarRead& read) {
  if (read.bytes == 0) return ScalarCost{chip_.scalar_issue_cycles};
  const ByteRange range{read.address, read.address + read.bytes};
  const bool compiled_in = read.space == Space::gm && launch_.constants.holds(range);
  const bool is_argument = read.space == Space::gm && launch_.arguments.holds(range);
  const Cycles word_cycles = read.overlaps             ? chip_.scalar_issue_cycles
                             : read.space == Space::ub ? chip_.scalar_buffer_word_cycles
                                                       : chip_.scalar_cache_hit_cycles;
  const Cycles work = ceil_div(read.bytes, word_bytes) * word_cycles;
  const std::span<std::byte> out = kernel_.answer();
  // A ScalarRead that a kernel issues by itself has nowhere to put its bytes.
  const bool answers = operation.next == nullptr && out.size() == read.bytes;
  if (read.space == Space::gm && !compiled_in) {
    if (read.cached && !is_argument) {
      return try_cached(operation, read.address, work, [&](CachedLine& line) {
        environment_.tell(&ChipObserver::cached_bytes_read, line,
                          CachedLine::mask_of(read.address, read.bytes));
        const std::byte* bytes = &line.bytes[read.address % cache_line_bytes];
        if (answers) std::memcpy(out.data(), bytes, read.bytes);
      });
    }
    if (!clock_has_reached(scalar_time_)) return std::nullopt;
  }
  moves_bytes(operation);  // refuses tensor contents that are not there
  if (read.space == Space::ub) {
    if (answers) std::memcpy(out.data(), buffers_.data(Space::ub) + read.address, read.bytes);
    return ScalarCost{work};
  }
  if (answers) environment_.memory.read(DeviceAddress{read.address}, out.data(), read.bytes);
  if (compiled_in) return ScalarCost{};
  const std::optional<Cycles> arrives =
      scalar_cache_.read(is_argument ? RequestKind::argument_read : RequestKind::scalar_read,
                         read.address, read.bytes, *launch_.task);
  if (!arrives) return std::nullopt;
  return ScalarCost{work, std::max(*arrives, is_argument ? arguments_arrive_ : 0)};
}

std::optional<AiCore::ScalarCost> AiCore::try_write(const Operation& operation,
                                                    const ScalarWrite& write) {
  if (write.space == Space::gm && write.cached) {
    return try_cached(operation, write.address, chip_.scalar_issue_cycles, [&](CachedLine& line) {
      std::memcpy(&line.bytes[write.address % cache_line_bytes], &write.bits, write.bytes);
      line.dirty |= CachedLine::mask_of(write.address, write.bytes);
    });
  }
  if (write.space == Space::gm && !clock_has_reached(scalar_time_)) return std::nullopt;
  const bool real = moves_bytes(operation);
  ScalarCost cost{chip_.scalar_issue_cycles};
  if (write.space == Space::ub) {
    std::memcpy(buffers_.data(Space::ub) + write.address, &write.bits, write.bytes);
    return cost;
  }
  const std::optional<Cycles> written = scalar_cache_.write(write, *launch_.task);
  if (!written) return std::nullopt;
  if (real) environment_.memory.write(DeviceAddress{write.address}, &write.bits, write.bytes);
  cost.ready_at = *written;
  sync_.memory_written(cost.ready_at);
  return cost;
}

void AiCore::peek(Space space, std::uint64_t address, std::span<std::byte> out) {
  if (space == Space::ub) {
    const auto end = static_cast<std::int64_t>(address + out.size());
    if (end > buffers_.bytes(space)) return;
    buffers_.prepare(space, static_cast<std::int64_t>(address), end);
    std::memcpy(out.data(), buffers_.data(space) + address, out.size());
    return;
  }
  const Allocation* allocation = environment_.memory.find(DeviceAddress{address});
  if (allocation == nullptr || !allocation->holds(DeviceAddress{address}, std::ssize(out))) return;
  allocation->read(DeviceAddress{address}, out.data(), std::ssize(out));
  for (std::size_t n = 0; n < out.size(); ++n) {
    const CachedLine* line = cached_lines_.find(address + n);
    if (line != nullptr) out[n] = line->bytes[(address + n) % cache_line_bytes];
  }
}

// A hit concerns no other core, and so need not wait for the clock.
std::optional<AiCore::ScalarCost> AiCore::try_cached(const Operation& operation,
                                                     std::uint64_t address, Cycles work,
                                                     const std::function<void(CachedLine&)>& use) {
  const bool real = moves_bytes(operation);
  ScalarCost cost{work};
  CachedLine* line = cached_lines_.find(address);
  if (line == nullptr) {
    if (!clock_has_reached(scalar_time_)) return std::nullopt;
    if (scalar_cache_.must_drain()) {
      const std::optional<Cycles> drained = scalar_cache_.drain(*launch_.task);
      if (!drained) return std::nullopt;
      written_back_at_ = *drained;
    }
    const std::optional<Cycles> arrives =
        scalar_cache_.read(RequestKind::scalar_read, address, 1, *launch_.task);
    if (!arrives) return std::nullopt;
    cost.ready_at = std::max(*arrives, written_back_at_);
    if (cached_lines_.is_full()) drop_line(*cached_lines_.oldest());
    line = &cached_lines_.fill(address, environment_.memory, real);
  }
  use(*line);
  return cost;
}

std::optional<AiCore::ScalarCost> AiCore::try_clean(const CleanCache& clean) {
  if (!clock_has_reached(scalar_time_)) return std::nullopt;
  if (!clean.address) {
    while (const CachedLine* line = cached_lines_.oldest()) drop_line(*line);
    scalar_cache_.forget_all();
  } else {
    if (const CachedLine* line = cached_lines_.find(raw(*clean.address))) drop_line(*line);
    scalar_cache_.forget(*clean.address);
  }
  const std::optional<Cycles> drained = scalar_cache_.drain(*launch_.task);
  if (!drained) return std::nullopt;
  return ScalarCost{chip_.scalar_issue_cycles, *drained};
}

void AiCore::drop_line(const CachedLine& line) {
  if (line.dirty != 0) {
    environment_.tell(&ChipObserver::cached_line_written, id_, line);
    if (line.real) environment_.memory.write(line.address, line.bytes.data(), line.size);
    scalar_cache_.write_back(line);
    sync_.memory_written(now());
  }
  cached_lines_.drop(line.address);
}

std::optional<AiCore::ScalarCost> AiCore::try_poll(const Operation& operation,
                                                   const PollSlots& poll) {
  if (!clock_has_reached(std::max(scalar_time_, polled_until_))) return std::nullopt;
  moves_bytes(operation);  // refuses tensor contents that are not there
  const std::optional<Cycles> polled = scalar_cache_.poll(poll, *launch_.task);
  if (!polled) return std::nullopt;
  polled_until_ = std::max(now(), *polled);
  for (std::int64_t slot = 0; slot < poll.count; ++slot) {
    if (environment_.memory.read_as<std::uint32_t>(poll.first + slot * poll.pitch_bytes) == 0) {
      sync_.wake_on_write(*this);
      return std::nullopt;
    }
  }
  return ScalarCost{poll.count * chip_.scalar_issue_cycles, polled_until_};
}

}  // namespace npusim
