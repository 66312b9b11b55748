#include "npu_model/check/happens_before.hpp"

#include "base/error.hpp"
#include "npu_model/core/flag_file.hpp"

namespace npusim::check {

using isa::index_of;
using isa::Pipe;

void HappensBefore::PipeClock::merge(const PipeClock& other) {
  advance(own, other.own);
  if (other.version <= version) return;
  others = other.others;
  version = other.version;
}

HappensBefore::HappensBefore(std::shared_ptr<const Actor> block, const SharedClock& before)
    : block_(std::move(block)) {
  known_.fill({.others = before});
}

HappensBefore::PipeClock HappensBefore::drained(Pipe pipe) const {
  PipeClock known = known_[index_of(pipe)];
  known.own[index_of(pipe)] = last_started_[index_of(pipe)];
  if (pipe == Pipe::scalar) known.own[scalar_write_lane] = last_started_[index_of(pipe)];
  return known;
}

// The scalar unit has waited for its reads and its flags by now, but not for its writes.
void HappensBefore::issued(const Operation& operation) {
  if (operation.pipe == Pipe::scalar) return;
  if (std::holds_alternative<isa::Cast>(operation.instruction)) ++casts_queued_;
  constexpr std::size_t scalar = index_of(Pipe::scalar);
  known_at_issue_[index_of(operation.pipe)].emplace_back(known_[scalar]).own[scalar] =
      last_started_[scalar];
}

void HappensBefore::started(const Operation& operation) {
  const std::size_t pipe = index_of(operation.pipe);
  if (operation.pipe != Pipe::scalar) {
    known_[pipe].merge(known_at_issue_[pipe].front());
    known_at_issue_[pipe].pop_front();
  }
  last_started_[pipe] = ++sequence_;
  if (const auto* set = std::get_if<isa::SetFlag>(&operation.instruction)) {
    flags_[FlagFile::index_of(set->flag)].sets.push_back({drained(operation.pipe), set->patient});
  } else if (const auto* signal = std::get_if<isa::CrossCoreSet>(&operation.instruction)) {
    note_signal(*signal);
  } else if (std::holds_alternative<isa::Cast>(operation.instruction)) {
    --casts_queued_;
    last_cast_ = position(operation.pipe, false);
  } else if (std::holds_alternative<isa::CleanCache>(operation.instruction)) {
    known_[pipe].merge(drained(Pipe::scalar));
  } else if (const auto* read = std::get_if<isa::ReadStatus>(&operation.instruction)) {
    if (read->which != isa::Status::overflow) return;
    if (casts_queued_ == 0 && stamp_of(Pipe::scalar).covers(*block_, last_cast_)) return;
    fail("missing flag between VECTOR and SCALAR: a Cast may still set the overflow status");
  }
}

void HappensBefore::note_signal(const isa::CrossCoreSet& signal) {
  const Position last =
      std::exchange(last_signals_[{signal.mode, signal.id}], position(signal.pipe, false));
  if (!stamp_after(signal.pipe).covers(*block_, last)) {
    fail("the signals may overtake each other: nothing orders this and the one of its id from {}",
         isa::pipe_name(last.pipe()));
  }
}

void HappensBefore::released(const Operation& operation) {
  const std::size_t pipe = index_of(operation.pipe);
  if (const auto* wait = std::get_if<isa::WaitFlag>(&operation.instruction)) {
    FlagHistory& flag = flags_[FlagFile::index_of(wait->flag)];
    const auto& [set, patient] = flag.sets.front();
    if (set.own[pipe] < flag.last_wait && !patient) {
      fail("the flag may be set twice: nothing makes its set follow the wait before this one");
    }
    known_[pipe].merge(set);
    flag.sets.pop_front();
    flag.last_wait = last_started_[pipe];
  } else if (const auto* barrier = std::get_if<isa::Barrier>(&operation.instruction)) {
    for (const Pipe other : isa::all_pipes) {
      if (barrier->pipe.value_or(other) == other) known_[pipe].merge(drained(other));
    }
  }
}

Position HappensBefore::position(Pipe pipe, bool writes) const {
  return {last_started_[index_of(pipe)],
          writes && pipe == Pipe::scalar ? scalar_write_lane : static_cast<std::uint8_t>(pipe)};
}

Timestamp HappensBefore::stamp_of(Pipe pipe) const {
  // The scalar unit sees its own accesses in order.
  if (pipe == Pipe::scalar) return stamp_after(pipe);
  return {block_, known_[index_of(pipe)].own, known_[index_of(pipe)].others};
}

Timestamp HappensBefore::stamp_after(Pipe pipe) const {
  PipeClock known = drained(pipe);
  return {block_, known.own, std::move(known.others)};
}

void HappensBefore::learn(const VectorClock& news) {
  PipeClock& known = known_[index_of(Pipe::scalar)];
  auto all = std::make_shared<VectorClock>(*known.others);
  all->add(news);
  known.merge({news.progress_of(*block_), std::move(all), known.version + 1});
}

}  // namespace npusim::check
