// Errors of predicted times, when it may be unknown whether the input was in L2.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "testbench/workload/conditions.hpp"

namespace npusim {

struct Prediction {
  double cold_us = 0;
  double warm_us = 0;

  bool operator==(const Prediction&) const = default;
};

struct Trial {
  double measured_us = 0;
  Prediction predicted;
  std::optional<L2State> stated;  // by the measurement; it then holds whatever state is asked for

  // Signed, as a percentage of the measured time.
  double error(double us) const { return (us / measured_us - 1) * 100; }
  double us_if(L2State state) const {
    return stated.value_or(state) == L2State::warm ? predicted.warm_us : predicted.cold_us;
  }
  L2State nearer() const;
  double nearer_us() const { return us_if(nearer()); }
};

// Of absolute errors, in percent.
struct ErrorSpread {
  double median = 0;
  double p90 = 0;
};

struct Score {
  std::int64_t rows = 0;
  ErrorSpread cold, warm, nearer;

  bool warm_is_better() const { return warm.median < cold.median; }
  const ErrorSpread& one_state() const { return warm_is_better() ? warm : cold; }
};

// Interpolates between neighbours. There must be values.
double percentile(std::vector<double> values, double percent);

Score score_trials(const std::vector<Trial>& trials);

// What fitting minimises: the mean size of log(predicted / measured) with the nearer state, plus
// half that with the better single state, plus a third of the share of rows that are off by over
// a third. It grows only linearly, so stray rows pull little.
double fit_loss(const std::vector<Trial>& trials);

}  // namespace npusim
