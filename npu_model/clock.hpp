// The chip's cycle count: the agenda's, or else on SystemC's time, whatever its resolution.
#pragma once

#include <cstdint>
#include <systemc>

#include "base/units.hpp"
#include "npu_model/agenda.hpp"

namespace npusim {

// No clock signal runs: modules wake themselves. A cycle is seldom a whole number of SystemC's
// steps, so each is placed from the origin, and no error adds up.
class Clock {
 public:
  Clock(double mhz, Agenda* agenda) : agenda_(agenda), mhz_(mhz) {}

  // Reads the time resolution, which fixes it, so it waits for the end of elaboration. Throws if
  // that is too coarse.
  void start();
  void restart();

  Cycles now() const { return agenda_ != nullptr ? agenda_->now() : cycle_at(steps()); }
  void require_reachable(Cycles cycle) const {
    if (cycle > last_cycle_) run_out_of_time();
  }

  // The first cycle that begins once this much more time has passed.
  Cycles cycle_after(const sc_core::sc_time& delay) const {
    const std::uint64_t then = steps() + delay.value();
    const Cycles cycle = cycle_at(then);
    return start_of(cycle) < then ? cycle + 1 : cycle;
  }
  // No time for a cycle that has come.
  sc_core::sc_time time_until(Cycles cycle) const {
    if (cycle <= now()) return sc_core::SC_ZERO_TIME;
    return sc_core::sc_time::from_value(start_of(cycle) - steps());
  }

 private:
  static constexpr int fraction_bits = 56;

  std::uint64_t steps() const { return context_->time_stamp().value() - origin_; }
  Cycles cycle_at(std::uint64_t step) const {
    return static_cast<Cycles>(static_cast<__uint128_t>(step) * cycles_per_step_ >> fraction_bits);
  }
  std::uint64_t start_of(Cycles cycle) const {
    require_reachable(cycle);
    auto step = static_cast<std::uint64_t>(static_cast<double>(cycle) * steps_per_cycle_);
    while (cycle_at(step) < cycle) ++step;
    return step;
  }
  [[noreturn]] void run_out_of_time() const;

  Agenda* agenda_;
  sc_core::sc_simcontext* context_ = sc_core::sc_get_curr_simcontext();
  double mhz_;
  std::uint64_t origin_ = 0;
  std::uint64_t cycles_per_step_ = 0;  // in fixed point
  double steps_per_cycle_ = 0;
  Cycles last_cycle_ = 0;  // up to which `start_of` is exact
};

}  // namespace npusim
