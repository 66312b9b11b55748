#include "testbench/studies/validate/score.hpp"

#include <algorithm>
#include <cmath>

namespace npusim {
namespace {

// Runs of one shape differ by about this share, so smaller errors are not worth chasing.
constexpr double noise = 0.05;

double misfit(double predicted_us, double measured_us) {
  const double log_ratio = std::log(std::max(predicted_us / measured_us, 1e-3));
  return std::sqrt(log_ratio * log_ratio + noise * noise) - noise;
}

// A smooth step from 0 to 1, around an error of a third.
double badly_missed(const Trial& trial) {
  return 1 / (1 + std::exp((33 - std::abs(trial.error(trial.nearer_us()))) / 4));
}

ErrorSpread spread(const std::vector<double>& errors) {
  return {percentile(errors, 50), percentile(errors, 90)};
}

}  // namespace

L2State Trial::nearer() const {
  const bool warm = std::abs(error(predicted.warm_us)) < std::abs(error(predicted.cold_us));
  return stated.value_or(warm ? L2State::warm : L2State::cold);
}

double percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double place = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], place - static_cast<double>(below));
}

Score score_trials(const std::vector<Trial>& trials) {
  if (trials.empty()) return {};
  std::vector<double> cold;
  std::vector<double> warm;
  std::vector<double> nearer;
  for (const Trial& trial : trials) {
    cold.push_back(std::abs(trial.error(trial.us_if(L2State::cold))));
    warm.push_back(std::abs(trial.error(trial.us_if(L2State::warm))));
    nearer.push_back(std::min(cold.back(), warm.back()));
  }
  return {std::ssize(trials), spread(cold), spread(warm), spread(nearer)};
}

double fit_loss(const std::vector<Trial>& trials) {
  double cold = 0;
  double warm = 0;
  double nearer = 0;
  for (const Trial& trial : trials) {
    const double if_cold = misfit(trial.us_if(L2State::cold), trial.measured_us);
    const double if_warm = misfit(trial.us_if(L2State::warm), trial.measured_us);
    cold += if_cold;
    warm += if_warm;
    nearer += std::min(if_cold, if_warm) + badly_missed(trial) / 3;
  }
  return (nearer + std::min(cold, warm) / 2) / static_cast<double>(std::max(trials.size(), 1UL));
}

}  // namespace npusim
