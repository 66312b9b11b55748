// One SystemC simulation. SystemC knows only one at a time, so they take turns under a lock.
#pragma once

#include <mutex>

namespace sc_core {
class sc_simcontext;
}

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

 private:
  sc_core::sc_simcontext* context_;
};

}  // namespace npusim
