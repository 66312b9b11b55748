// The simulation of a chip with no memory model. SystemC elaborates it, and the agenda runs it.
#pragma once

#include "npu_model/own_simulation.hpp"

namespace npusim {

class LoneSimulation final : public OwnSimulation {
 public:
  Agenda* agenda() override { return &agenda_; }

  void settle() override {
    if (can_run()) agenda_.settle();
    throw_what_was_passed_on();
  }
  void wake_host() override {
    if (host_waits_) agenda_.pause();
  }

 private:
  void pass_time(const Clock& clock, Cycles until) override {
    clock.require_reachable(until);
    start([&] { agenda_.run_until(until); });
  }
  void wait_until_woken() override {
    host_waits_ = true;
    start([this] { agenda_.run_until(Agenda::never); });
    host_waits_ = false;
  }
  void interrupt_host() noexcept override { agenda_.pause(); }

  Agenda agenda_;
};

}  // namespace npusim
