// A module with one process, which runs at the cycles that it is woken for.
#pragma once

#include "base/progress.hpp"
#include "npu_model/chip_process.hpp"

namespace npusim {

class TimedModule : public sc_core::sc_module {
 public:
  // An earlier call that is still pending wins. A time that has come means the next delta cycle.
  [[gnu::always_inline]] void wake_at(Cycles at) { process_.wake_at(at); }
  void cancel_wake() { process_.clear(); }
  bool wake_is_due() const { return process_.is_due(); }

 protected:
  TimedModule(const sc_core::sc_module_name& name, const Environment& environment)
      : sc_module(name),
        clock_(environment.clock),
        simulation_(environment.simulation),
        process_(environment, [this] { wake(); }) {}

  Cycles now() const { return clock_.now(); }

 private:
  virtual void on_wake() = 0;
  void wake() try {
    // Others may have cancelled it, or called again, earlier in this delta cycle.
    if (!process_.is_due()) return;
    cancel_wake();
    on_wake();
    simulation_.wake_host_if_idle();
    if (++simulation_.wakes_done % 256 == 0) pulse();
  } catch (...) {
    simulation_.pass_on_exception();
  }

  const Clock& clock_;
  Simulation& simulation_;
  ChipProcess process_;
};

}  // namespace npusim
