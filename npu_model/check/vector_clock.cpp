#include "npu_model/check/vector_clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace npusim::check {

std::string missing_between(Position earlier, Position later) {
  const std::string_view from = isa::pipe_name(earlier.pipe());
  const std::string_view to = isa::pipe_name(later.pipe());
  return from == to ? fmt::format("missing barrier on {}", to)
                    : fmt::format("missing flag between {} and {}", from, to);
}

void advance(Progress& into, const Progress& from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

bool VectorClock::covers(const TaskId& task) const {
  const auto found = tasks_.find(task.timeline);
  return task.number <= (found == tasks_.end() ? 0 : found->second);
}

bool VectorClock::covers(const Actor& actor, Position position) const {
  if (covers(actor.task)) return true;
  const auto found = parts_.find(actor.id);
  return found != parts_.end() && (position.sequence <= found->second.progress[position.lane] ||
                                   std::ranges::binary_search(found->second.singles, position));
}

bool VectorClock::covers(const Timestamp& stamp) const {
  const Progress known = progress_of(*stamp.actor);
  return covers(stamp.actor->task) || std::ranges::equal(stamp.own, known, std::less_equal{});
}

void VectorClock::add(const TaskId& task) {
  if (covers(task)) return;
  tasks_[task.timeline] = task.number;
  std::erase_if(parts_, [this](const auto& entry) { return covers(entry.second.task); });
}

void VectorClock::add(const VectorClock& other) {
  for (const auto& [timeline, number] : other.tasks_) add(TaskId{timeline, number});
  for (const auto& [actor, part] : other.parts_) add(actor, part);
}

void VectorClock::add(const Timestamp& stamp) {
  add(*stamp.others);
  add(stamp.actor->id, {stamp.actor->task, stamp.own});
}

void VectorClock::add(const Actor& actor, Position position) {
  add(actor.id, {actor.task, {}, {position}});
}

void VectorClock::add(std::uint64_t actor, const Part& part) {
  if (covers(part.task)) return;
  Part& known = parts_.try_emplace(actor, Part{part.task}).first->second;
  advance(known.progress, part.progress);
  if (!std::ranges::includes(known.singles, part.singles)) {
    std::vector<Position> all;
    std::ranges::set_union(known.singles, part.singles, std::back_inserter(all));
    known.singles = std::move(all);
  }
  std::erase_if(known.singles,
                [&](Position single) { return single.sequence <= known.progress[single.lane]; });
}

Progress VectorClock::progress_of(const Actor& actor) const {
  const auto found = parts_.find(actor.id);
  return found == parts_.end() ? Progress{} : found->second.progress;
}

}  // namespace npusim::check
