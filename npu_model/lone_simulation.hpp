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

 private:
  void pass_time(const Clock& clock, Cycles until) override {
    clock.require_reachable(until);
    start([&] { agenda_.run_until(until); });
  }
  void run_until_paused() override { agenda_.run_until(Agenda::never); }
  void interrupt_host() noexcept override { agenda_.pause(); }

  Agenda agenda_;
};

}  // namespace npusim
