#include "npu_model/check/witness_lists.hpp"

#include <set>
#include <utility>

namespace npusim::check {

WitnessLists::WitnessLists() : nodes_(settled + 1) {
  nodes_[settled].witness.actor = std::make_shared<Actor>();
}

void WitnessLists::begin_access(const Witness& witness, const Outlook& outlook) {
  ++access_;
  witness_ = &witness;
  outlook_ = &outlook;
}

bool WitnessLists::holds_access(List list) const {
  return nodes_[list].last_access == access_ && nodes_[list].with_last_access == list;
}

const Witness* WitnessLists::find_unordered(List list) {
  for (; list != none && nodes_[list].last_access != access_; list = rest(list)) {
    Node& node = nodes_[list];
    if (!outlook_->covers(*node.witness.actor, node.witness.position)) return &node.witness;
    node.last_access = access_;
    node.with_last_access = none;
  }
  return nullptr;
}

// A lane finishes in order, but a poll learns of the write that ends it alone.
bool WitnessLists::is_implied(const Witness& earlier) const {
  const bool same_lane =
      earlier.actor == witness_->actor && earlier.position.lane == witness_->position.lane;
  return (same_lane && !witness_->signal) || outlook_->covers(*earlier.actor, earlier.position);
}

WitnessLists::List WitnessLists::with_access(List list) {
  Node& node = nodes_[list];
  if (node.last_access == access_) return node.with_last_access;
  List others = list;
  while (others != none && is_implied(newest(others))) others = rest(others);
  List result = none;
  if (others == none) {
    result = list == none ? push(*witness_, none, least_growth) : with_access(none);
  } else {
    if (nodes_[others].growth_left == 0) others = thinned(others);
    result = push(*witness_, others, nodes_[others].growth_left - 1);
  }
  node.last_access = nodes_[result].last_access = access_;
  return node.with_last_access = nodes_[result].with_last_access = result;
}

// Keeps, of each timeline, the last task; and of that, the last access in each lane.
WitnessLists::List WitnessLists::thinned(List list) {
  Knowledge earlier_tasks;
  std::set<std::pair<std::uint64_t, std::uint8_t>> lanes;
  std::vector<const Witness*> kept;
  for (; list != none; list = rest(list)) {
    const Witness& witness = newest(list);
    const TaskId& task = witness.actor->task;
    const std::pair lane(witness.actor->id, witness.position.lane);
    if (earlier_tasks.covers(task) || is_implied(witness) || lanes.contains(lane)) continue;
    if (!witness.signal) lanes.insert(lane);
    earlier_tasks.add(TaskId{task.timeline, task.number - 1});
    kept.push_back(&witness);
  }
  const auto growth = static_cast<std::uint32_t>(kept.size() + least_growth);
  for (auto witness = kept.rbegin(); witness != kept.rend(); ++witness) {
    list = push(**witness, list, growth);
  }
  return list;
}

WitnessLists::List WitnessLists::push(const Witness& witness, List rest,
                                      std::uint32_t growth_left) {
  if (free_.empty()) {
    free_.push_back(static_cast<List>(nodes_.size()));
    nodes_.emplace_back();
  }
  const List list = free_.back();
  free_.pop_back();
  nodes_[list] = {witness, rest, growth_left};
  return list;
}

void WitnessLists::keep(List list) {
  ++places_kept_;
  while (list != none && !std::exchange(nodes_[list].kept, true)) list = rest(list);
}

void WitnessLists::collect() {
  for (List list = settled + 1; list < nodes_.size(); ++list) {
    if (std::exchange(nodes_[list].kept, false)) continue;
    nodes_[list] = {};
    free_.push_back(list);
  }
  const std::size_t live = nodes_.size() - free_.size();
  collect_at_ = least_collection + live + live / 2 + std::exchange(places_kept_, 0) / 32;
}

}  // namespace npusim::check
