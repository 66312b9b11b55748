// What a sweep found: the workload's time at each point, and the effect of each axis on it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "testbench/report/contest.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {

struct PointTotal {
  std::size_t ok = 0;
  std::size_t failed = 0;
  // Weighted by count, over the cases that work at some point. Empty if one of them does not here,
  // since part of a workload cannot be compared with the whole.
  std::optional<SweepTimes> times;
};

// The time at one value of an axis, over the settings of the other axes.
struct Level {
  std::size_t value = 0;  // its index in the axis
  double mean_us = 0;     // geometric
  double least_us = 0;
  double most_us = 0;
};

// How one of the two times follows an axis.
struct Spread {
  // The values that work, measured at those settings of the other axes where all of them do.
  // Empty if that leaves fewer than two, or if the time is 0 somewhere.
  std::vector<Level> levels;
  std::size_t best_value = 0;
  std::size_t worst_value = 0;
  double ratio = 1;  // of the mean times at those two
};

struct Effect {
  std::size_t axis = 0;
  Spread device;
  Spread total;
  // Whether any one row changes along the axis, which sums and means can hide.
  bool moves_a_row = false;

  double ratio() const { return std::max(device.ratio, total.ratio); }
};

// The same in one draw.
struct DrawnFindings {
  std::vector<PointTotal> points;  // those have times that have nominal ones
  std::vector<Effect> effects;     // in the order of the nominal ones
};

struct SweepFindings {
  std::vector<PointTotal> points;
  std::optional<std::size_t> fastest_point;           // by device time
  std::optional<std::size_t> fastest_point_in_total;  // by total time
  std::vector<Effect> effects;  // of axes with several values, the largest first
  std::int64_t cases_that_never_ran = 0;
  std::int64_t operands_left_out = 0;
  // Without those that lack a total which the nominal run has.
  std::vector<DrawnFindings> draws;

  // Of the points, of which those without a total come last; and of the effects, in their order.
  Contest point_contest(double SweepTimes::* time) const;
  Contest effect_contest() const;
  // The time at the effect's nominal worst value over that at its best, which a draw may bring
  // below 1.
  ValueRange ratio_range(std::size_t effect, Spread Effect::* time) const;
};

// Matmul operands count only if asked, or if the workload has nothing else.
SweepFindings analyse_sweep(const SavedSweep& sweep, bool count_matmul_operands);

}  // namespace npusim
