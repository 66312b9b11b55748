#include "npu_model/firmware/task_scheduler.hpp"

#include <algorithm>
#include <tuple>

namespace npusim::firmware {
namespace {

// A guess at a block's cycles, so that a small kernel goes first on a stream with no past too.
constexpr std::uint64_t block_cycles = 10'000;

}  // namespace

// One dispatch a round, so that what arrives meanwhile is weighed for the next.
void TaskScheduler::service() {
  do {
    for_each_bit(driver_.ended(), [this](std::uint32_t stream) { retire(stream); });
    for_each_bit(driver_.queued(), [this](std::uint32_t stream) { take(stream); });
  } while (dispatch_next() && waiting_ != 0);
}

void TaskScheduler::retire(std::uint32_t stream) {
  Stream& state = streams_[stream];
  if (state.task.needs != unit_of(Engine::events)) {
    state.last_work = registers_.read(Register::work_cycles, stream);
    state.served += state.last_work;
  }
  driver_.retire(stream);
}

void TaskScheduler::take(std::uint32_t stream) {
  Stream& state = streams_[stream];
  state.task = driver_.take(stream);
  // Events take nothing from others.
  if (state.task.needs == unit_of(Engine::events)) {
    return registers_.write(Register::start, stream);
  }
  state.begun = false;
  state.passes = 0;
  state.ticket = tickets_++;
  state.priority = static_cast<std::uint32_t>(registers_.read(Register::priority, stream));
  // A stream that was idle has saved up no credit.
  state.served = std::max(state.served, last_served_[state.priority]);
  state.served_after = state.served + state.last_work + state.task.left * block_cycles;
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
    return std::tuple(!it.begun, it.passes < most_passes, it.priority, it.served_after, it.ticket);
  };
  for (Streams left = waiting_; left != 0;) {
    const std::uint32_t stream = first_of(left, rank);
    if (driver_.dispatch(stream, streams_[stream].task)) {
      note_dispatch(stream);
      return true;
    }
    left &= ~rivals_of(stream, left);
  }
  return false;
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
