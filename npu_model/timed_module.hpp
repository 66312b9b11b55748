// A module with one process, which runs at the cycles that it is woken for.
#pragma once

#include "npu_model/environment.hpp"
#include "npu_model/wake.hpp"

namespace npusim {

class TimedModule : public sc_core::sc_module {
 public:
  // An earlier call that is still pending wins. A time that has come means the next delta cycle.
  void wake_at(Cycles at) { wake_.notify(clock_.time_until(at)); }
  void cancel_wake() { wake_.clear(); }
  bool wake_is_due() const { return wake_.is_due(); }

 protected:
  SC_HAS_PROCESS(TimedModule);
  TimedModule(const sc_core::sc_module_name& name, const Environment& environment)
      : sc_module(name), clock_(environment.clock), simulation_(environment.simulation) {
    SC_METHOD(wake);
    sensitive << wake_.event();
    dont_initialize();
  }

  Cycles now() const { return clock_.now(); }

 private:
  virtual void on_wake() = 0;
  void wake() try {
    // Others may have cancelled it, or called again, earlier in this delta cycle.
    if (!wake_.is_due()) return;
    cancel_wake();
    on_wake();
    simulation_.wake_host_if_idle();
  } catch (...) {
    simulation_.pass_on_exception();
  }

  const Clock& clock_;
  Simulation& simulation_;
  Wake wake_{simulation_};
};

}  // namespace npusim
