// What resumes one of the chip's threads. A thread that is about to run counts as a wake that is
// due, or a host's thread that ran first would find the chip idle.
#pragma once

#include <utility>

#include "npu_model/simulation.hpp"

namespace npusim {

class ThreadWake {
 public:
  explicit ThreadWake(Simulation& simulation) : simulation_(simulation) {}

  // The thread must be sensitive to this alone.
  const sc_core::sc_event& event() const { return event_; }

  void notify() {
    event_.notify();
    count();
  }
  void notify_in_next_delta() {
    event_.notify(sc_core::SC_ZERO_TIME);
    count();
  }

  // The thread calls this one as it starts, and the next to wait.
  void resumed() {
    event_.cancel();
    if (std::exchange(due_, false)) --simulation_.wakes_due;
  }
  void wait() {
    simulation_.wake_host_if_idle();
    sc_core::wait();
    resumed();
  }

 private:
  void count() {
    if (!std::exchange(due_, true)) ++simulation_.wakes_due;
  }

  Simulation& simulation_;
  sc_core::sc_event event_;
  bool due_ = false;
};

}  // namespace npusim
