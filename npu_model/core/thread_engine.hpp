// Runs a ThreadCopy: groups of warps work out addresses, load through their cache, and store.
#pragma once

#include <deque>
#include <vector>

#include "npu_model/core/move_engine.hpp"

namespace npusim {

// A thread takes its next element once its store is answered, so the threads are all that is in
// flight. The cache starts empty, and has one place for each sector, by a hash.
class ThreadEngine final : public MoveEngine {
 public:
  ThreadEngine(const sc_core::sc_module_name& name, const MoveEngineSetup& setup);

  void submit(const Move& move, Cycles earliest) override;
  void reset() override;

 private:
  // The warps whose requests leave together.
  struct Group {
    std::int64_t threads = 0;
    std::vector<RequestRun> stores;
    // Both are of its loads, and later of its stores.
    Cycles issued = 0;  // the last has left
    Cycles answered = not_yet;
  };

  void on_wake() override;
  void answered(Cycles at) override;
  void load_next_group();
  bool look_up(std::uint64_t sector_address);
  Cycles add_warp(std::int64_t threads, Group& group);
  void store_oldest_group();
  void send_for(Group& group, RequestKind kind, std::span<const RequestRun> requests);
  Cycles port_cycles(std::span<const RequestRun> requests, std::int64_t port_bytes) const;
  bool has_idle_threads() const { return std::ssize(groups_) < most_groups_; }
  void finish();

  const Chip& chip_;
  std::uint64_t sector_bytes_;

  Move move_;
  const isa::ThreadCopy* copy_ = nullptr;
  isa::ThreadWalk walk_;
  std::int64_t elements_left_ = 0;
  std::int64_t group_threads_ = 0;
  std::int64_t most_groups_ = 0;
  Cycles issue_free_ = 0;
  Cycles store_port_free_ = 0;
  std::deque<Group> groups_;  // oldest first; the first `storing_` have sent their stores
  std::size_t storing_ = 0;
  std::deque<Group*> unanswered_;
  std::vector<RequestRun> loads_;
  std::vector<std::uint64_t> cached_;  // the address of the sector in each place
};

}  // namespace npusim
