// Where cores meet: the hardware-sync unit, and the watch on memory that wakes polling cores.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "npu_model/environment.hpp"

namespace npusim {

class AiCore;

class SyncUnit {
 public:
  static constexpr DeviceAddress address{0x8000'0000};

  explicit SyncUnit(const Environment& environment) : environment_(environment) {}

  // In the order of their numbers.
  void add_core(AiCore& core) { cores_.push_back(&core); }
  void reset();

  // Throws for a signal that makes no sense in the sender's task.
  void signal(AiCore& sender, const isa::CrossCoreSet& set, Cycles at);
  // Throws if the task ends while some of its cores have signalled and others have not.
  void task_ends(const TaskRecord& task) const;

  // A core that polls would find nothing new until memory is written, so it sleeps till then.
  void wake_on_write(AiCore& core) { polling_.push_back(&core); }
  void memory_written(Cycles at);

 private:
  struct Arrivals {
    AiCore* core = nullptr;
    std::deque<Cycles> times;
  };
  // By task, mode, flag id, the senders' kind, and group; then by block.
  using Key = std::tuple<const TaskRecord*, isa::SyncMode, int, isa::CoreKind, std::int64_t>;
  using Meeting = std::map<std::int64_t, Arrivals>;

  void release(const Key& key, AiCore& last, const isa::CrossCoreSet& set);
  std::vector<AiCore*> other_half(const AiCore& sender) const;

  const Environment& environment_;
  std::vector<AiCore*> cores_;
  std::map<Key, Meeting> meetings_;
  std::vector<AiCore*> polling_;
};

}  // namespace npusim
