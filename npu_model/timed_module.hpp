// A module with one process, which runs at the cycles that it is woken for.
#pragma once

#include <algorithm>

#include "npu_model/clock.hpp"
#include "npu_model/simulation.hpp"

namespace npusim {

class TimedModule : public sc_core::sc_module {
 public:
  // An earlier call that is still pending wins. A time that has come means the next delta cycle.
  void wake_at(Cycles at) { wake_.notify(Clock::duration(std::max<Cycles>(at - now(), 0))); }

 protected:
  SC_HAS_PROCESS(TimedModule);
  TimedModule(const sc_core::sc_module_name& name, const Clock& clock)
      : sc_module(name), clock_(clock) {
    SC_METHOD(wake);
    sensitive << wake_;
    dont_initialize();
  }

  Cycles now() const { return clock_.now(); }
  void cancel_wake() { wake_.cancel(); }

 private:
  virtual void on_wake() = 0;
  void wake() try { on_wake(); } catch (...) {
    Simulation::pass_on_exception();
  }

  const Clock& clock_;
  sc_core::sc_event wake_;
};

}  // namespace npusim
