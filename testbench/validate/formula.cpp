#include "testbench/validate/formula.hpp"

#include <cmath>
#include <limits>

#include "testbench/validate/minimise.hpp"

namespace npusim {
namespace {

constexpr std::size_t least_rows = 8;

// `logs` holds the logarithms of the launch cost and the two shares.
Prediction predict(const ValidatedRow& row, std::span<const double> logs) {
  const auto time_us = [&](double gb_per_s, double log_share) {
    return std::exp(logs[0]) +
           static_cast<double>(row.moved_bytes) / (gb_per_s * 1e3 * std::exp(log_share));
  };
  return {time_us(row.chip.hbm_gb_per_s, logs[1]), time_us(row.chip.l2_gb_per_s, logs[2])};
}

std::vector<double> fit(const std::vector<ValidatedRow*>& rows) {
  const auto loss = [&](std::span<const double> logs) {
    std::vector<Trial> trials;
    trials.reserve(rows.size());
    for (const ValidatedRow* row : rows) trials.push_back({row->measured_us, predict(*row, logs)});
    return fit_loss(trials);
  };
  // Choosing the nearer state gives the loss several minima, so try several starts.
  std::vector<double> best;
  double least = std::numeric_limits<double>::infinity();
  for (const double log_launch_us : {0.0, 2.0}) {
    for (const double log_share : {-0.3, -1.5}) {
      std::vector<double> logs =
          minimise(loss, {log_launch_us, log_share, log_share}, {-3, -6, -6}, {6, 2, 2});
      if (best.empty() || loss(logs) < least) {
        least = loss(logs);
        best = std::move(logs);
      }
    }
  }
  return best;
}

}  // namespace

void fit_formula(const std::vector<ValidatedRow*>& rows) {
  if (rows.size() < least_rows) return;
  const std::vector<double> on_all = fit(rows);
  for (ValidatedRow* row : rows) row->formula = predict(*row, on_all);

  for (const auto& [training, held_out] : make_folds(rows)) {
    const std::vector<double> logs = fit(training);
    for (ValidatedRow* row : held_out) row->formula_held_out = predict(*row, logs);
  }
}

}  // namespace npusim
