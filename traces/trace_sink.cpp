#include "traces/trace_sink.hpp"

#include <array>

namespace npusim {

LaneId TraceSink::declare_lane(const Lane& lane) {
  const auto [entry, added] =
      lane_ids_.try_emplace({lane.group, lane.name}, static_cast<LaneId>(lanes_.size()));
  if (added) lanes_.push_back(lane);
  return entry->second;
}

SignalId TraceSink::declare_signal(const Signal& signal) {
  const auto [entry, added] =
      signal_ids_.try_emplace({signal.scope, signal.name}, static_cast<SignalId>(signals_.size()));
  if (added) signals_.push_back(signal);
  return entry->second;
}

void TraceSink::note_launch(std::uint32_t stream, std::uint64_t task, TracePoint from) {
  launches_[{stream, task}] = from;
}

std::optional<TracePoint> TraceSink::take_launch(std::uint32_t stream, std::uint64_t task) {
  const auto launch = launches_.extract({stream, task});
  if (launch.empty()) return std::nullopt;
  return launch.mapped();
}

void TraceSink::change(SignalId signal, Cycles time, std::uint64_t value) {
  const std::array words{static_cast<std::uint32_t>(value),
                         static_cast<std::uint32_t>(value >> 32)};
  change_words(signal, time, words);
}

}  // namespace npusim
