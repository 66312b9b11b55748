#include "npu_model/clock.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace npusim {

void Clock::start() {
  if (cycles_per_step_ != 0) return;
  const sc_core::sc_time step = sc_core::sc_get_time_resolution();
  const double cycles_per_step = step.to_seconds() * mhz_ * 1e6;
  if (cycles_per_step > 2.01) {
    fail(ErrorCode::not_supported,
         "SystemC's time resolution of {} is too coarse for a chip at {} MHz: a step may be at "
         "most two cycles",
         step.to_string(), mhz_);
  }
  cycles_per_step_ =
      static_cast<std::uint64_t>(std::ceil(std::ldexp(cycles_per_step, fraction_bits)));
  steps_per_cycle_ = std::ldexp(1 / static_cast<double>(cycles_per_step_), fraction_bits);
  // A double's error stays below a cycle, and the steps fit.
  last_cycle_ = static_cast<Cycles>(std::min(0x1p50, 0x1p62 * cycles_per_step));
}

void Clock::restart() {
  origin_ = context_->time_stamp().value();
  if (agenda_ != nullptr) agenda_->restart();
}

void Clock::run_out_of_time() const {
  fail(ErrorCode::not_supported, "simulated time cannot pass {:.3g} s at this time resolution",
       static_cast<double>(last_cycle_) / mhz_ / 1e6);
}

}  // namespace npusim
