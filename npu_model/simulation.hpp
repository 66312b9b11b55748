// One SystemC simulation. SystemC knows only one at a time, so they take turns under a lock.
#pragma once

#include <mutex>

namespace sc_core {
class sc_simcontext;
class sc_time;
}  // namespace sc_core

namespace npusim {

class Simulation {
 public:
  // While it lives, SystemC's calls act on this simulation.
  class Turn {
   public:
    explicit Turn(sc_core::sc_simcontext* context);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    std::lock_guard<std::recursive_mutex> lock_;
    sc_core::sc_simcontext* previous_;
  };

  Simulation();
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  Turn take_turn() const { return Turn(context_); }

  // These start the simulation whose turn it is. They throw what a process passed on, with
  // ErrorCode::bad_alloc if the host ran out of memory; the chip then needs a reset.
  static void run_until_paused();
  static void run_for(const sc_core::sc_time& time);

  // For the last handler of every process, since SystemC cannot start again once an exception has
  // gone through it. Pauses the simulation, and has the call that started it throw the exception.
  static void pass_on_exception() noexcept;

 private:
  sc_core::sc_simcontext* context_;
};

}  // namespace npusim
