// Puts each thread's calls in the order of their starts, while holding only so many of them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "testbench/workload/traced_calls.hpp"

namespace npusim {

class CallOrder {
 public:
  CallOrder(TracedCopies& found, std::size_t held_bytes) : found_(found), room_(held_bytes) {}

  // `bytes` is the length of its event. Throws if a later call of its thread was already let go.
  void add(TracedCall call, std::size_t bytes);
  void finish();

 private:
  struct Thread {
    explicit Thread(TracedCopies& found) : walk(found) {}

    void pass_on_earliest();

    CallWalk walk;
    std::vector<TracedCall> held;  // a heap
    std::optional<double> passed_us;
  };

  TracedCopies& found_;
  std::size_t room_;
  std::size_t held_bytes_ = 0;
  std::map<std::string, Thread> threads_;
  std::deque<std::pair<Thread*, std::size_t>> arrivals_;
};

}  // namespace npusim
