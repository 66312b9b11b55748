// The chip's cycle count on top of SystemC's time, whose smallest step stands for one cycle.
#pragma once

#include <systemc>

#include "base/units.hpp"

namespace npusim {

// No clock signal runs: modules wake themselves, so a deadlock shows as a lack of events.
class Clock {
 public:
  static sc_core::sc_time duration(Cycles cycles) {
    return sc_core::sc_time::from_value(static_cast<sc_dt::uint64>(cycles));
  }

  Cycles now() const { return static_cast<Cycles>(context_->time_stamp().value()) - origin_; }
  void restart() { origin_ += now(); }

 private:
  sc_core::sc_simcontext* context_ = sc_core::sc_get_curr_simcontext();
  Cycles origin_ = 0;
};

}  // namespace npusim
