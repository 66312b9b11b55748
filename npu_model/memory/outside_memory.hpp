// L2's side of a memory outside the chip: which lines are on their way, and who waits for them.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "npu_model/memory/line_initiator.hpp"
#include "npu_model/timer.hpp"

namespace npusim {

class OutsideMemory final : public sc_core::sc_module {
  struct Waiter;

 public:
  // What one chunk waits for.
  using Wait = std::shared_ptr<Waiter>;
  // Called when the wait is over, with the cycle at which an idle memory would have ended it.
  using Done = std::function<void(Cycles unqueued)>;

  OutsideMemory(const sc_core::sc_module_name& name, const Environment& environment,
                MemorySocket& socket, std::function<void(const Error&)> fault);

  // A fetch is waited for until its response, and a write-back until it has a place in L2's buffer.
  Wait send(std::span<const TransferRun> runs, bool write);
  // Adds the line to the wait, if another chunk's fetch of it is on its way.
  void join_fetch(const Wait& wait, std::uint32_t line);
  // False, and `done` is never called, if there is nothing to wait for.
  bool await(const Wait& wait, TaskRecord& task, Done done);
  bool owes_responses() const { return !open_.empty(); }
  // When the oldest wait began, or else the present cycle.
  Cycles oldest_wait() const;

  // Forgets all waits, and will ignore the responses that are still to come.
  void reset();

 private:
  struct Waiter {
    std::int64_t open = 0;
    bool fetches = false;
    Cycles since = 0;
    TaskRecord* task = nullptr;
    Done done;
  };
  struct Transaction {
    LineTransfer transfer;
    Cycles sent = 0;
    std::vector<Wait> waits;
  };

  void send(const LineTransfer& transfer, const Wait& wait);
  void responded(std::uint64_t tag, const tlm::tlm_generic_payload& payload,
                 const sc_core::sc_time& delay);
  void complete(std::uint64_t tag);
  void release(Waiter& waiter);
  void watch();
  Cycles now() const { return environment_.clock.now(); }

  const Environment& environment_;
  const MemorySocket& socket_;
  std::function<void(const Error&)> fault_;
  LineInitiator initiator_;
  Timer responses_;
  Timer watchdog_;
  std::int64_t write_places_;

  std::uint64_t tags_ = 0;
  std::unordered_map<std::uint64_t, Transaction> open_;
  std::unordered_map<std::uint32_t, std::uint64_t> fetches_;  // the latest tag of each line
  std::int64_t open_writes_ = 0;
  std::deque<Wait> writes_without_place_;
  std::multiset<Cycles> waits_since_;
  std::optional<Cycles> least_latency_;
  Cycles last_progress_ = 0;
  Cycles busy_until_ = 0;  // as far as tasks' counters have it
};

}  // namespace npusim
