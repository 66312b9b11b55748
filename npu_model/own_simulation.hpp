// A simulation that a Device has to itself. SystemC knows only one at a time, so they take turns
// under a lock, and leave any simulation of the program's own as they found it.
#pragma once

#include "npu_model/simulation.hpp"

namespace npusim {

// When the current simulation is deleted, SystemC 2.3.4 leaks the stacks of threads that were
// spawned, and 3.0.1 reads freed memory if it has any thread. This needs it to have a method.
void end_threads_before_deletion();

class OwnSimulation : public Simulation {
 public:
  OwnSimulation();
  ~OwnSimulation() override;

  void enter(const std::function<void()>& call) override;
  void settle() override;
  void wake_host() final;
  // The first call ends elaboration.
  void run_delta_cycle();
  // Before the modules are deleted.
  void end_threads() const;

 protected:
  void start(const std::function<void()>& run);
  bool can_run() const { return can_run_; }

 private:
  void pass_time(const Clock& clock, Cycles until) override;
  void wait_until_woken() final;
  virtual void run_until_paused() { sc_core::sc_start(); }
  void interrupt_host() noexcept override { sc_core::sc_pause(); }

  sc_core::sc_simcontext* context_;
  bool can_run_ = true;
  bool host_waits_ = false;
  bool on_main_stack_ = true;
};

}  // namespace npusim
