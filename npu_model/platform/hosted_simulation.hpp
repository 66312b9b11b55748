// A simulation that belongs to the user's program. The host is one of its threads, and waits.
#pragma once

#include "base/error.hpp"
#include "npu_model/simulation.hpp"

namespace npusim {

class HostedSimulation final : public Simulation {
 public:
  void enter(const std::function<void()>& call) override { call(); }

  // Outside a thread, what was stopped unwinds when the simulation goes on.
  void settle() override {
    if (!in_thread_process()) return;
    // This thread may run first in the next delta cycle.
    for (int delta = 0; delta < 2; ++delta) {
      wait(sc_core::SC_ZERO_TIME);
      throw_what_was_passed_on();
    }
  }

  void wake_host() override { woken.notify(sc_core::SC_ZERO_TIME); }
  bool host_waits() const { return host_waits_; }
  using Simulation::throw_what_was_passed_on;

  sc_core::sc_event woken;

 private:
  void pass_time(const Clock& clock, Cycles until) override { wait(clock.time_until(until)); }
  void wait_until_woken() override { wait(woken); }
  void interrupt_host() noexcept override { wake_host(); }

  void wait(const auto& until) {
    if (!in_thread_process()) {
      fail("this call lets time pass on a ChipModule, so it must come from an SC_THREAD");
    }
    if (host_waits_) fail("another thread is waiting in a call to this chip; they must take turns");
    host_waits_ = true;
    try {
      sc_core::wait(until);
    } catch (...) {
      host_waits_ = false;  // the thread was killed or reset
      throw;
    }
    host_waits_ = false;
  }

  bool host_waits_ = false;
};

}  // namespace npusim
