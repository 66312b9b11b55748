// What runs one of the chip's processes, and keeps the simulation's count of those that are due. A
// thread that is about to run counts too, or a host's thread that ran first would find the chip
// idle.
#pragma once

#include <utility>

#include "npu_model/simulation.hpp"

namespace npusim {

class Wake {
 public:
  explicit Wake(Simulation& simulation) : simulation_(simulation) {}

  // The process must be sensitive to this alone.
  const sc_core::sc_event& event() const { return event_; }
  bool is_due() const { return due_; }

  void notify() {
    event_.notify();
    count();
  }
  void notify(const sc_core::sc_time& delay) {
    event_.notify(delay);
    count();
  }
  // The process also calls this as it starts to run.
  void clear() {
    event_.cancel();
    if (std::exchange(due_, false)) --simulation_.wakes_due;
  }

  // For threads.
  void wait() {
    simulation_.wake_host_if_idle();
    sc_core::wait();
    clear();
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
