#include "npu_model/check/access_records.hpp"

#include <set>
#include <utility>

namespace npusim::check {

RecordLists::RecordLists() : nodes_(settled + 1) {
  nodes_[settled].record.actor = std::make_shared<Actor>();
}

void RecordLists::begin_access(const AccessRecord& record, const Timestamp& stamp) {
  ++access_;
  record_ = &record;
  stamp_ = &stamp;
}

bool RecordLists::holds_access(List list) const {
  return nodes_[list].last_access == access_ && nodes_[list].with_last_access == list;
}

const AccessRecord* RecordLists::find_unordered(List list) {
  for (; list != none && nodes_[list].last_access != access_; list = rest(list)) {
    Node& node = nodes_[list];
    if (!stamp_->covers(*node.record.actor, node.record.position)) return &node.record;
    node.last_access = access_;
    node.with_last_access = none;
  }
  return nullptr;
}

// A lane finishes in order, but a poll learns of the write that ends it alone.
bool RecordLists::is_implied(const AccessRecord& earlier) const {
  const bool same_lane =
      earlier.actor == record_->actor && earlier.position.lane == record_->position.lane;
  return (same_lane && !record_->signal) || stamp_->covers(*earlier.actor, earlier.position);
}

RecordLists::List RecordLists::with_access(List list) {
  Node& node = nodes_[list];
  if (node.last_access == access_) return node.with_last_access;
  List others = list;
  while (others != none && is_implied(newest(others))) others = rest(others);
  List result = none;
  if (others == none) {
    result = list == none ? push(*record_, none, least_growth) : with_access(none);
  } else {
    if (nodes_[others].growth_left == 0) others = thinned(others);
    result = push(*record_, others, nodes_[others].growth_left - 1);
  }
  node.last_access = nodes_[result].last_access = access_;
  return node.with_last_access = nodes_[result].with_last_access = result;
}

// Keeps, of each timeline, the last task; and of that, the last access in each lane.
RecordLists::List RecordLists::thinned(List list) {
  VectorClock earlier_tasks;
  std::set<std::pair<std::uint64_t, std::uint8_t>> lanes;
  std::vector<const AccessRecord*> kept;
  for (; list != none; list = rest(list)) {
    const AccessRecord& record = newest(list);
    const TaskId& task = record.actor->task;
    const std::pair lane(record.actor->id, record.position.lane);
    if (earlier_tasks.covers(task) || is_implied(record) || lanes.contains(lane)) continue;
    if (!record.signal) lanes.insert(lane);
    earlier_tasks.add(TaskId{task.timeline, task.number - 1});
    kept.push_back(&record);
  }
  const auto growth = static_cast<std::uint32_t>(kept.size() + least_growth);
  for (auto record = kept.rbegin(); record != kept.rend(); ++record) {
    list = push(**record, list, growth);
  }
  return list;
}

RecordLists::List RecordLists::push(const AccessRecord& record, List rest,
                                    std::uint32_t growth_left) {
  if (free_.empty()) {
    free_.push_back(static_cast<List>(nodes_.size()));
    nodes_.emplace_back();
  }
  const List list = free_.back();
  free_.pop_back();
  nodes_[list] = {record, rest, growth_left};
  return list;
}

void RecordLists::keep(List list) {
  ++places_kept_;
  while (list != none && !std::exchange(nodes_[list].kept, true)) list = rest(list);
}

void RecordLists::collect() {
  for (List list = settled + 1; list < nodes_.size(); ++list) {
    if (std::exchange(nodes_[list].kept, false)) continue;
    nodes_[list] = {};
    free_.push_back(list);
  }
  const std::size_t live = nodes_.size() - free_.size();
  collect_at_ = least_collection + live + live / 2 + std::exchange(places_kept_, 0) / 32;
}

}  // namespace npusim::check
