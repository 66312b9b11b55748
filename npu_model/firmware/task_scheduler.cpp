#include "npu_model/firmware/task_scheduler.hpp"

#include <algorithm>
#include <tuple>

namespace npusim::firmware {
namespace {

// A guess at a block's cycles, so that a small kernel goes first on a stream with no past too.
constexpr std::uint64_t block_cycles = 10'000;
// The share of a kernel that takes every core of its kind.
constexpr std::uint32_t whole_share = 1024;

}  // namespace

// One dispatch a round, so that what arrives meanwhile is weighed for the next.
void TaskScheduler::service() {
  do {
    const Streams ended = driver_.ended();
    for_each_bit(ended, [this](std::uint32_t stream) { retire(stream); });
    for_each_bit(driver_.queued(),
                 [&](std::uint32_t stream) { take(stream, (ended >> stream & 1) == 0); });
  } while (dispatch_next() && waiting_ != 0);
}

void TaskScheduler::retire(std::uint32_t stream) {
  Stream& state = streams_[stream];
  if (state.task.needs != unit_of(Engine::events)) {
    state.last_work = registers_.read(Register::work_cycles, stream);
    state.served += state.last_work;
  }
  taken_ &= ~(1U << stream);
  driver_.retire(stream);
}

void TaskScheduler::take(std::uint32_t stream, bool was_idle) {
  Stream& state = streams_[stream];
  const Task& task = state.task = driver_.take(stream);
  const abi::TaskKind kind = task.descriptor.kind;
  taken_ |= 1U << stream;
  // A stream that was idle, or may be now, comes back with neither credit nor debt.
  if (was_idle || kind == abi::TaskKind::wait_event) state.served = state.last_work = 0;
  if (was_idle || kind != abi::TaskKind::record_event) state.kernel_units = 0;
  // Events take nothing from others.
  if (abi::is_event(kind)) return registers_.write(Register::start, stream);

  state.begun = false;
  state.passes = 0;
  state.ticket = tickets_++;
  state.priority = static_cast<std::uint32_t>(registers_.read(Register::priority, stream));
  state.served = std::max(state.served, last_served_[state.priority]);
  state.expected_work = state.last_work + task.left * block_cycles;
  if (kind == abi::TaskKind::kernel) {
    state.kernel_units = task.needs;
    state.kernel_share = std::min(task.left * whole_share / driver_.places_for(task), whole_share);
  }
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
    if (!yields(stream) && driver_.dispatch(stream, streams_[stream].task)) {
      note_dispatch(stream);
      return true;
    }
    left &= ~rivals_of(stream, left);
  }
  return false;
}

// A stream's next kernel can be taken only after its cores have come free, when a rival would
// already have them. So a kernel leaves room for streams that run one, have more queued, and would
// go first. Among equals, that may leave no more than half of the cores idle.
bool TaskScheduler::yields(std::uint32_t stream) {
  const Stream& state = streams_[stream];
  if (state.begun || state.passes >= most_passes) return false;
  std::uint32_t kept = 0;
  bool outranked = false;
  for_each_bit(taken_ & ~waiting_, [&](std::uint32_t other) {
    const Stream& it = streams_[other];
    if ((it.kernel_units & state.kernel_units) == 0) return;
    registers_.decide(1);
    if (std::tuple(it.priority, it.served + 2 * it.expected_work) >=
        std::tuple(state.priority, state.served + state.expected_work)) {
      return;
    }
    const std::uint64_t done = registers_.read(Register::tasks_done, other);
    if (registers_.read(Register::doorbell, other) <= done + 1) return;
    kept += it.kernel_share;
    outranked = outranked || it.priority < state.priority;
  });
  return kept + state.kernel_share > whole_share && (outranked || kept > whole_share / 2);
}

void TaskScheduler::note_dispatch(std::uint32_t stream) {
  Stream& state = streams_[stream];
  if (!state.begun) {
    state.begun = true;
    last_served_[state.priority] = std::max(last_served_[state.priority], state.served);
    const auto by_age = [](const Stream& it) { return it.ticket; };
    ++streams_[first_of(rivals_of(stream, waiting_), by_age)].passes;
  }
  if (state.task.left == 0) waiting_ &= ~(1U << stream);
}

}  // namespace npusim::firmware
