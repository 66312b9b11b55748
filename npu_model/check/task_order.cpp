#include "npu_model/check/task_order.hpp"

#include <algorithm>

namespace npusim::check {

TaskOrder::TaskOrder() {
  for (Stream& stream : streams_) stream.last.timeline = ++timelines_;
  host_.add(TaskId{.number = 1});
}

Timestamp TaskOrder::host_stamp() const {
  return {std::make_shared<Actor>(Actor{.task = {.number = doorbells_ + 1}, .name = "the host"}),
          {},
          std::make_shared<VectorClock>(host_)};
}

bool TaskOrder::all_acknowledged() const {
  return std::ranges::all_of(streams_, [this](const Stream& stream) {
    return stream.submissions.empty() ||
           (stream.unacknowledged.empty() &&
            host_.covers({stream.last.timeline, stream.submissions.back().tasks_written}));
  });
}

void TaskOrder::submitted(std::uint32_t stream, std::uint64_t tasks_written) {
  auto& submissions = streams_[stream].submissions;
  unfinished_ += tasks_written - (submissions.empty() ? 0 : submissions.back().tasks_written);
  submissions.push_back({tasks_written, host_});
  host_.add(TaskId{.number = ++doorbells_ + 1});
}

void TaskOrder::acknowledge(std::uint32_t stream, std::uint64_t tasks) {
  auto& unacknowledged = streams_.at(stream).unacknowledged;
  const auto last = unacknowledged.find(tasks);
  if (last == unacknowledged.end()) return;
  host_.add(last->second.after);
  // Those of the ring's earlier owners stay.
  auto first = last;
  while (first != unacknowledged.begin() && host_.covers(std::prev(first)->second.id)) --first;
  unacknowledged.erase(first, std::next(last));
}

void TaskOrder::acknowledge_all() {
  for (Stream& stream : streams_) {
    for (const auto& [tasks, task] : stream.unacknowledged) host_.add(task.after);
    stream.unacknowledged.clear();
  }
  // A wait for an earlier value can learn nothing that its submission does not bring.
  for (auto& [event, values] : events_) values.erase(values.begin(), std::prev(values.end()));
}

void TaskOrder::renew_stream(std::uint32_t stream) {
  Stream& state = streams_.at(stream);
  if (host_.covers(state.last)) return;
  state.last.timeline = ++timelines_;
  state.after = {};
}

void TaskOrder::started(std::uint32_t stream) {
  Stream& state = streams_[stream];
  ++state.last.number;
  while (state.submissions.front().tasks_written < state.last.number) state.submissions.pop_front();
  state.after.add(state.submissions.front().of_host);
  state.before = std::make_shared<VectorClock>(state.after);
  state.after.add(state.last);
}

// The record that ends a wait is the first to reach its value, however many have followed.
void TaskOrder::pass_event(std::uint32_t stream, const abi::TaskDescriptor& task) {
  if (task.event_value == 0) return;
  auto& values = events_[task.event % abi::max_events];
  const auto reached = values.lower_bound(task.event_value);
  if (task.kind == abi::TaskKind::wait_event) {
    learn(stream, reached->second);
  } else if (reached == values.end()) {
    values.emplace(task.event_value, streams_[stream].after);
  }
}

void TaskOrder::finished(std::uint32_t stream) {
  Stream& state = streams_[stream];
  --unfinished_;
  state.unacknowledged.emplace(state.last.number, Finished{state.last, state.after});
}

}  // namespace npusim::check
