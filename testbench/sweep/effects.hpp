// What a sweep found: the workload's time at each point, and the effect of each axis on it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "testbench/sweep/sweep_file.hpp"

namespace npusim {

struct PointTotal {
  std::size_t ok = 0;
  std::size_t failed = 0;
  // Weighted by count, over the cases that work at some point. Empty if one of them does not here,
  // since part of a workload cannot be compared with the whole.
  std::optional<double> device_us;
};

// The time at one value of an axis, over the settings of the other axes.
struct Level {
  std::size_t value = 0;  // its index in the axis
  double mean_us = 0;     // geometric
  double least_us = 0;
  double most_us = 0;
};

struct Effect {
  std::size_t axis = 0;
  // The values that work, measured at those settings of the other axes where all of them do.
  std::vector<Level> levels;
  std::size_t best_value = 0;
  std::size_t worst_value = 0;
  double ratio = 1;  // of the mean times at those two
};

struct SweepFindings {
  std::vector<PointTotal> points;
  std::optional<std::size_t> fastest_point;
  std::vector<Effect> effects;  // the largest first; only axes with two levels or more
};

// Matmul operands count only if asked, or if the workload has nothing else.
SweepFindings analyse_sweep(const Sweep& sweep, const std::vector<SavedRow>& rows,
                            bool count_matmul_operands);

}  // namespace npusim
