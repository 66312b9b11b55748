#include "npu_model/firmware/task_scheduler.hpp"

#include <algorithm>
#include <tuple>

namespace npusim::firmware {
namespace {

// A guess at a block's cycles, so that a small kernel goes first on a stream with no past too.
constexpr std::uint64_t block_cycles = 10'000;
// How many tasks of a ring it reads to find the next kernel.
constexpr std::uint64_t look_ahead = 4;

}  // namespace

// One dispatch a round, so that what arrives meanwhile is weighed for the next.
void TaskScheduler::service() {
  do {
    const Streams ended = driver_.ended();
    for_each_bit(ended, [this](std::uint32_t stream) { retire(stream); });
    const Streams queued = driver_.queued();
    for_each_bit(ended & ~queued, [this](std::uint32_t stream) { note_idle(stream); });
    for_each_bit(queued, [this](std::uint32_t stream) { take(stream); });
  } while (dispatch_next() && waiting_ != 0);
}

void TaskScheduler::retire(std::uint32_t stream) {
  Stream& state = streams_[stream];
  const abi::TaskKind kind = state.task.descriptor.kind;
  if (!abi::is_event(kind)) {
    state.last_work = registers_.read(Register::work_cycles, stream);
    state.served += state.last_work;
  } else if (kind == abi::TaskKind::wait_event &&
             registers_.read(Register::work_cycles, stream) > 0) {
    note_idle(stream);
  }
  taken_ &= ~(1U << stream);
  driver_.retire(stream);
}

// It will come back with neither credit nor debt. Its work moves the scale on instead, or streams
// that come and go could starve one that stays.
void TaskScheduler::note_idle(std::uint32_t stream) {
  Stream& state = streams_[stream];
  last_served_[state.priority] = std::max(last_served_[state.priority], state.served);
  state.served = state.last_work = 0;
}

void TaskScheduler::take(std::uint32_t stream) {
  Stream& state = streams_[stream];
  state.task = driver_.take(stream);
  taken_ |= 1U << stream;
  // Events take nothing from others.
  if (abi::is_event(state.task.descriptor.kind)) return registers_.write(Register::start, stream);

  state.begun = false;
  state.passes = 0;
  state.ticket = tickets_++;
  state.priority = static_cast<std::uint32_t>(registers_.read(Register::priority, stream));
  state.served = std::max(state.served, last_served_[state.priority]);
  state.expected_work = state.last_work + state.task.left * block_cycles;
  waiting_ |= 1U << stream;
}

// Those whose tasks need a unit that this one's does, itself included.
Streams TaskScheduler::rivals_of(std::uint32_t stream, Streams among) const {
  Streams rivals = 0;
  for_each_bit(among, [&](std::uint32_t other) {
    if ((streams_[other].task.needs & streams_[stream].task.needs) != 0) rivals |= 1U << other;
  });
  return rivals;
}

std::uint32_t TaskScheduler::first_of(Streams among, auto rank) {
  registers_.decide(static_cast<std::uint32_t>(std::popcount(among)));
  auto first = static_cast<std::uint32_t>(std::countr_zero(among));
  for_each_bit(among, [&](std::uint32_t other) {
    if (rank(streams_[other]) < rank(streams_[first])) first = other;
  });
  return first;
}

// A task that finds nothing free keeps its rivals from what comes free, or a mixed one might never
// find a whole group.
bool TaskScheduler::dispatch_next() {
  // A kernel that has begun gets all its blocks out first, since they may wait for each other.
  const auto rank = [](const Stream& it) {
    return std::tuple(!it.begun, it.passes < most_passes, it.priority, it.served + it.expected_work,
                      it.ticket);
  };
  for (Streams left = waiting_; left != 0;) {
    const std::uint32_t stream = first_of(left, rank);
    if (yields(stream)) {
      left &= ~(1U << stream);
    } else if (driver_.dispatch(stream, streams_[stream].task)) {
      note_dispatch(stream);
      return true;
    } else {
      left &= ~rivals_of(stream, left);
    }
  }
  return false;
}

// A stream's next kernel can be taken only after its cores have come free, when a rival would
// already have them. So a kernel leaves room for those that would go first. Among equals, that may
// keep no more than a quarter of the cores idle.
bool TaskScheduler::yields(std::uint32_t stream) {
  const Stream& state = streams_[stream];
  const abi::TaskDescriptor& task = state.task.descriptor;
  if (task.kind != abi::TaskKind::kernel || state.begun || state.passes >= most_passes)
    return false;
  CoreCounts kept;
  bool outranked = false;
  for_each_bit(taken_ & ~waiting_, [&](std::uint32_t other) {
    const Stream& it = streams_[other];
    if ((it.task.needs & (state.task.needs | unit_of(Engine::events))) == 0) return;
    registers_.decide(1);
    if (std::tuple(it.priority, it.served + 2 * it.expected_work) >=
        std::tuple(state.priority, state.served + state.expected_work)) {
      return;
    }
    const CoreCounts next = cores_for_next_kernel(other);
    kept = {kept.vector + next.vector, kept.cube + next.cube};
    outranked = outranked || (it.priority < state.priority && next.vector + next.cube > 0);
  });
  const auto lacks_room = [&](std::uint32_t CoreCounts::* kind) {
    const std::uint32_t own = driver_.cores_for(task).*kind;
    const std::uint32_t all = driver_.cores().*kind;
    return own > 0 && kept.*kind + own > all && (outranked || 4 * (kept.*kind) >= 3 * all);
  };
  return lacks_room(&CoreCounts::vector) || lacks_room(&CoreCounts::cube);
}

// Nothing, if the stream may be held up before it gets there.
CoreCounts TaskScheduler::cores_for_next_kernel(std::uint32_t stream) {
  const abi::TaskDescriptor& current = streams_[stream].task.descriptor;
  if (current.kind != abi::TaskKind::kernel && !passes_at_once(current)) return {};
  const std::uint64_t done = registers_.read(Register::tasks_done, stream);
  const std::uint64_t end =
      std::min(registers_.read(Register::doorbell, stream), done + 1 + look_ahead);
  for (std::uint64_t number = done + 1; number < end; ++number) {
    const abi::TaskDescriptor next = driver_.descriptor_of(stream, number);
    if (!passes_at_once(next)) return driver_.cores_for(next);
  }
  return {};
}

bool TaskScheduler::passes_at_once(const abi::TaskDescriptor& task) {
  return task.kind == abi::TaskKind::record_event ||
         (task.kind == abi::TaskKind::wait_event &&
          registers_.read(Register::event, task.event % abi::max_events) >= task.event_value);
}

void TaskScheduler::note_dispatch(std::uint32_t stream) {
  Stream& state = streams_[stream];
  if (!state.begun) {
    state.begun = true;
    last_served_[state.priority] = std::max(last_served_[state.priority], state.served);
    Streams passed = 0;
    for_each_bit(rivals_of(stream, waiting_), [&](std::uint32_t other) {
      if (streams_[other].priority > state.priority) passed |= 1U << other;
    });
    if (passed != 0)
      ++streams_[first_of(passed, [](const Stream& it) { return it.ticket; })].passes;
  }
  if (state.task.left == 0) waiting_ &= ~(1U << stream);
}

}  // namespace npusim::firmware
