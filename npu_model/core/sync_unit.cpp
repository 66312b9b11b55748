#include "npu_model/core/sync_unit.hpp"

#include <algorithm>

#include "npu_model/core/ai_core.hpp"

namespace npusim {
namespace {

using isa::CoreKind;
using isa::SyncMode;

// How many blocks must signal before any is released.
std::int64_t quorum(const BlockLaunch& launch, SyncMode mode) {
  const bool vector = launch.block.kind == CoreKind::vector;
  if (mode == SyncMode::all_of_a_kind) return launch.block.count;
  if (mode == SyncMode::vector_pair) {
    if (!vector || launch.vector_ratio == 1) fail("mode 1 joins the two vector cores of a group");
    return 2;
  }
  if (launch.vector_ratio == 0) fail("mode 2 needs a mixed launch");
  return vector ? launch.vector_ratio : 1;
}

}  // namespace

void SyncUnit::reset() {
  meetings_.clear();
  polling_.clear();
}

void SyncUnit::memory_written(Cycles at) {
  for (AiCore* core : polling_) core->wake_at(at);
  polling_.clear();
}

void SyncUnit::signal(AiCore& sender, const isa::CrossCoreSet& set, Cycles at) {
  if (set.unit != address) {
    fail("{:#x} is not the hardware-sync address; take it from the argument buffer", raw(set.unit));
  }
  const BlockLaunch& launch = *sender.launch();
  const std::int64_t needed = quorum(launch, set.mode);
  const Key key{launch.task, set.mode, set.id, launch.block.kind, launch.block.index / needed};
  Meeting& meeting = meetings_[key];
  Arrivals& arrivals = meeting[launch.block.index];
  arrivals.core = &sender;
  arrivals.times.push_back(at);
  if (std::ssize(meeting) == needed) release(key, sender, set);
}

std::vector<AiCore*> SyncUnit::other_half(const AiCore& sender) const {
  const std::int64_t index = sender.id().index;
  if (sender.id().kind == CoreKind::vector) {
    return {cores_[environment_.chip.vector_cores + index / 2]};
  }
  const auto first = cores_.begin() + 2 * index;
  return {first, first + sender.launch()->vector_ratio};
}

void SyncUnit::release(const Key& key, AiCore& last, const isa::CrossCoreSet& set) {
  Meeting& meeting = meetings_.at(key);
  Cycles at = 0;
  std::vector<AiCore*> senders;
  for (auto& [block, arrivals] : meeting) {
    at = std::max(at, arrivals.times.front());
    arrivals.times.pop_front();
    senders.push_back(arrivals.core);
  }
  std::erase_if(meeting, [](const auto& entry) { return entry.second.times.empty(); });
  if (meeting.empty()) meetings_.erase(key);
  at += environment_.chip.cycles_in_ns(environment_.chip.sync_cross_core_ns);

  const auto receivers = set.mode == SyncMode::cube_and_vectors ? other_half(last) : senders;
  for (AiCore* receiver : receivers) {
    if (receiver->launch() == nullptr || receiver->launch()->task != last.launch()->task) {
      fail("the signal is left set on {} core {}, whose block has ended",
           isa::core_kind_name(receiver->id().kind), receiver->id().index);
    }
    receiver->raise_counter(set.id, at);
  }
  const auto ids = [](const std::vector<AiCore*>& cores) {
    std::vector<CoreId> list;
    list.reserve(cores.size());
    for (const AiCore* core : cores) list.push_back(core->id());
    return list;
  };
  environment_.tell(&ChipObserver::cores_met, set, ids(senders), ids(receivers), at);
}

void SyncUnit::task_ends(const TaskRecord& task) const {
  for (const auto& [key, meeting] : meetings_) {
    const auto& [owner, mode, id, kind, group] = key;
    if (owner != &task) continue;
    fail("kernel {}: cross-core flag {} is left set; {} block {} signalled it, and not all did",
         task.name, id, isa::core_kind_name(kind), meeting.begin()->first);
  }
}

}  // namespace npusim
