// Why a change gains or loses: what limited the kernels before and after it.
#pragma once

#include <optional>
#include <string>

#include "testbench/studies/sweep/gains.hpp"

namespace npusim {

// The time of the kernels that have one bound, as shares of all the time before the change. In the
// mean, each model's shares weigh the same.
struct BoundShares {
  std::string bound;  // empty if there is none
  double before = 0;
  double after = 0;
};

struct ChangeReason {
  BoundShares limit_before;  // the largest before
  BoundShares limit_after;
  // That which falls most in a gain, and rises most in a loss. None if it moves by less than a tie.
  BoundShares changed_most;
  // The copies' kernels whose launches fall and rise most; empty if none does.
  std::string fewer_kernel;
  std::string more_kernel;

  bool kernels_change() const { return !fewer_kernel.empty() || !more_kernel.empty(); }
};

// Of the point's own change. The host's costs have no bound, so Measure::total has no reason.
std::optional<ChangeReason> reason_for(const SweepGains& gains, std::size_t point, Measure measure,
                                       ModelOrMean model = {});

}  // namespace npusim
