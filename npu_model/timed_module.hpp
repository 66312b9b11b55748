// A module with one process, which runs at the cycles that it is woken for.
#pragma once

#include <utility>

#include "npu_model/environment.hpp"

namespace npusim {

class TimedModule : public sc_core::sc_module {
 public:
  // An earlier call that is still pending wins. A time that has come means the next delta cycle.
  void wake_at(Cycles at) {
    wake_.notify(clock_.time_until(at));
    if (!std::exchange(due_, true)) ++simulation_.wakes_due;
  }
  void cancel_wake() {
    wake_.cancel();
    if (std::exchange(due_, false)) --simulation_.wakes_due;
  }
  bool wake_is_due() const { return due_; }

 protected:
  SC_HAS_PROCESS(TimedModule);
  TimedModule(const sc_core::sc_module_name& name, const Environment& environment)
      : sc_module(name), clock_(environment.clock), simulation_(environment.simulation) {
    SC_METHOD(wake);
    sensitive << wake_;
    dont_initialize();
  }

  Cycles now() const { return clock_.now(); }

 private:
  virtual void on_wake() = 0;
  void wake() try {
    // Others may have cancelled it, or called again, earlier in this delta cycle.
    if (!due_) return;
    cancel_wake();
    on_wake();
    simulation_.wake_host_if_idle();
  } catch (...) {
    simulation_.pass_on_exception();
  }

  const Clock& clock_;
  Simulation& simulation_;
  sc_core::sc_event wake_;
  bool due_ = false;
};

}  // namespace npusim
