// Where cores meet: the hardware-sync unit, and the watch on memory that wakes polling cores.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "npu_model/core/block_launch.hpp"
#include "npu_model/environment.hpp"

namespace npusim {

// A core, as the sync unit sees it.
class SyncPeer {
 public:
  virtual ~SyncPeer() = default;
  virtual const CoreId& id() const = 0;
  // The block that it runs, or null.
  virtual const BlockLaunch* launch() const = 0;
  virtual void raise_counter(std::uint8_t id, Cycles at) = 0;
  virtual void wake_at(Cycles at) = 0;
};

class SyncUnit {
 public:
  static constexpr DeviceAddress address{0x8000'0000};

  explicit SyncUnit(const Environment& environment) : environment_(environment) {}

  // In the order of their numbers.
  void add_core(SyncPeer& core) { cores_.push_back(&core); }
  void reset();

  // Throws for a signal that makes no sense in the sender's task.
  void signal(SyncPeer& sender, const isa::CrossCoreSet& set, Cycles at);
  // Throws if the task ends while some of its cores have signalled and others have not.
  void task_ends(const TaskRecord& task) const;

  // A core that polls would find nothing new until memory is written, so it sleeps till then.
  void wake_on_write(SyncPeer& core) { polling_.push_back(&core); }
  void memory_written(Cycles at) {
    for (SyncPeer* core : polling_) core->wake_at(at);
    polling_.clear();
  }

 private:
  struct Arrivals {
    SyncPeer* core = nullptr;
    std::deque<Cycles> times;
  };
  // By task, mode, flag id, the senders' kind, and group; then by block.
  using Key = std::tuple<const TaskRecord*, isa::SyncMode, int, isa::CoreKind, std::int64_t>;
  using Meeting = std::map<std::int64_t, Arrivals>;

  void release(const Key& key, SyncPeer& last, const isa::CrossCoreSet& set);
  std::vector<SyncPeer*> other_half(const SyncPeer& sender) const;

  const Environment& environment_;
  std::vector<SyncPeer*> cores_;
  std::map<Key, Meeting> meetings_;
  std::vector<SyncPeer*> polling_;
};

}  // namespace npusim
