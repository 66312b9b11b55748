// Simulating is dear and the optimiser asks thousands of times, so it works on a linear model of
// each row's time. Simulations give that model its slopes, and check every step that it proposes.
#include "testbench/studies/validate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/validate/minimise.hpp"
#include "testbench/studies/validate/row_chips.hpp"

namespace npusim {
namespace {

// Larger rows would take most of the time and tell little more. They are scored, but not fitted.
constexpr std::int64_t most_fitted_bytes = 128 * mib;
constexpr int most_rounds = 5;       // of measuring slopes
constexpr int steps_per_round = 3;   // on one set of slopes
constexpr double probe_share = 0.1;  // of a constant, to measure its slopes
constexpr double trusted_share = 0.5;
constexpr double least_gain = 0.02;        // of the loss, for another round
constexpr double most_error_percent = 33;  // for a row to count as fitted

using Values = std::vector<double>;  // one for each constant
using Rows = std::vector<ValidatedRow*>;

class Fitter {
 public:
  Fitter(const Chip& chip, const RunOptions& options, const BatchOptions& batch)
      : options_(options), batch_(batch) {
    for (const std::string& key : chip.fitted_keys) constants_.push_back(&find_parameter(key));
    batch_.in_order = false;
  }

  Values values_of(const Chip& chip) const {
    Values values;
    for (const Parameter* constant : constants_) values.push_back(constant->get(chip));
    return values;
  }

  Chip with_values(Chip chip, const Values& values) const {
    for (std::size_t i = 0; i < values.size(); ++i) constants_[i]->put(chip, values[i]);
    return chip;
  }

  std::vector<Trial> simulate(const Rows& rows, const Values& values) const {
    const std::vector<double> cold = simulate(rows, values, L2State::cold);
    const std::vector<double> warm = simulate(rows, values, L2State::warm);
    std::vector<Trial> trials;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      trials.push_back(rows[i]->trial({cold[i], warm[i]}));
    }
    return trials;
  }

  Values fit(const Rows& rows, Values values) {
    Progress rounds(most_rounds);
    std::vector<Trial> trials = simulate(rows, values);
    for (int round = 1; round <= most_rounds; ++round) {
      const double before = fit_loss(trials);
      measure_slopes(rows, values, trials);
      const bool gained = descend(rows, values, trials);
      log_info(
          fmt::format("fit, round {}: loss {:.4f} to {:.4f}", round, before, fit_loss(trials)));
      if (!gained) break;
      rounds.advance();
    }
    return values;
  }

  // The full fit has seen the rows that a fold holds out. So the fold starts away from it, and
  // only its own rows can lead it back.
  Values refit(const Rows& rows, Values values, std::size_t fold) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (has_effect(i)) values[i] = moved(i, values[i], (i + fold) % 2 == 0 ? 0.2 : -0.2);
    }
    std::vector<Trial> trials = simulate(rows, values);
    for (int round = 0; round < most_rounds; ++round) {
      if (!descend(rows, values, trials)) break;
    }
    return values;
  }

  void predict_held_out(const Rows& rows, const Values& values) const {
    std::vector<ValidatedRow> copies;
    copies.reserve(rows.size());
    Rows refitted;
    for (const ValidatedRow* row : rows) {
      refitted.push_back(&copies.emplace_back(*row));
      copies.back().chip = with_values(row->chip, values);
    }
    resimulate(refitted, options_, batch_);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      rows[r]->held_out = copies[r].simulated;
      rows[r]->held_out_parts = copies[r].counters;
    }
  }

  bool has_effect(std::size_t constant) const {
    return std::ranges::any_of(
        slopes_, [&](const auto& row) { return row.second[constant] != Prediction{}; });
  }

 private:
  std::vector<double> simulate(const Rows& rows, const Values& values, L2State l2) const {
    std::vector<double> us(rows.size());
    const auto job_at = [&](std::size_t i) {
      return timing_job(*rows[i], options_, with_values(rows[i]->chip, values), l2);
    };
    run_batch(rows.size(), job_at, batch_, [&](std::size_t i, const Result& result) {
      if (!result.ok()) fail("{} failed during the fit: {}", result.name, result.error);
      us[i] = result.device_us;
    });
    return us;
  }

  // The size against which a constant's changes count. One near zero needs room to grow, and gets
  // more the wider its range is.
  double scale(std::size_t i, double value) const {
    const Parameter& constant = *constants_[i];
    if (constant.kind == Parameter::Kind::integer) {
      return std::max(value, std::max(std::sqrt(constant.most) / 10, 10.0));
    }
    return value > 0 ? value : std::min(constant.most / 100, 10.0);
  }

  // The nearest value that the constant can take, to three digits: the data tells no more.
  double moved(std::size_t i, double value, double share) const {
    const Parameter& constant = *constants_[i];
    value = std::stod(fmt::format("{:.3g}", value + share * scale(i, value)));
    if (constant.kind == Parameter::Kind::integer) value = std::round(value);
    return std::clamp(value, constant.least, constant.most);
  }

  void measure_slopes(const Rows& rows, const Values& values, const std::vector<Trial>& trials) {
    for (const ValidatedRow* row : rows) slopes_[row].assign(values.size(), {});
    for (std::size_t i = 0; i < values.size(); ++i) {
      Values probe = values;
      probe[i] = moved(i, values[i], probe_share);
      if (probe[i] == values[i]) probe[i] = moved(i, values[i], -probe_share);
      const double change = probe[i] - values[i];

      // Only a constant of the memory system can change a cold run and leave the warm one alone.
      const std::string_view key = constants_[i]->key;
      const bool is_of_memory = key.starts_with("hbm.") || key.starts_with("l2.");
      const std::vector<double> warm = simulate(rows, probe, L2State::warm);
      Rows affected;
      std::vector<double> cold_before;
      for (std::size_t r = 0; r < rows.size(); ++r) {
        const Prediction& before = trials[r].predicted;
        if (warm[r] == before.warm_us && !is_of_memory) continue;
        slopes_[rows[r]][i].warm_us = (warm[r] - before.warm_us) / change;
        affected.push_back(rows[r]);
        cold_before.push_back(before.cold_us);
      }
      const std::vector<double> cold = simulate(affected, probe, L2State::cold);
      for (std::size_t r = 0; r < affected.size(); ++r) {
        slopes_[affected[r]][i].cold_us = (cold[r] - cold_before[r]) / change;
      }
    }
  }

  // The best values by the linear model, each within `reach` of its scale.
  Values propose(const Rows& rows, const Values& values, const std::vector<Trial>& trials,
                 double reach) const {
    Values scales;
    Values lower;
    Values upper;
    for (std::size_t i = 0; i < values.size(); ++i) {
      scales.push_back(scale(i, values[i]));
      lower.push_back(std::max(-reach, (constants_[i]->least - values[i]) / scales[i]));
      upper.push_back(std::min(reach, (constants_[i]->most - values[i]) / scales[i]));
    }
    const auto modelled_loss = [&](std::span<const double> shares) {
      std::vector<Trial> modelled = trials;
      for (std::size_t r = 0; r < rows.size(); ++r) {
        const std::vector<Prediction>& slopes = slopes_.at(rows[r]);
        for (std::size_t i = 0; i < shares.size(); ++i) {
          modelled[r].predicted.cold_us += slopes[i].cold_us * shares[i] * scales[i];
          modelled[r].predicted.warm_us += slopes[i].warm_us * shares[i] * scales[i];
        }
      }
      // A slight cost on every move keeps in place what the rows say nothing about.
      double movement = 0;
      for (const double share : shares) movement += share * share;
      return fit_loss(modelled) + 1e-3 * movement;
    };
    const Values shares = minimise(modelled_loss, Values(values.size()), lower, upper);
    Values proposal = values;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (has_effect(i)) proposal[i] = moved(i, values[i], shares[i]);
    }
    return proposal;
  }

  // Returns whether it gained enough to be worth another round.
  bool descend(const Rows& rows, Values& values, std::vector<Trial>& trials) const {
    const double before = fit_loss(trials);
    double reach = trusted_share;
    for (int step = 0; step < steps_per_round; ++step) {
      Values proposal = propose(rows, values, trials, reach);
      if (proposal == values) break;
      std::vector<Trial> outcome = simulate(rows, proposal);
      if (fit_loss(outcome) < fit_loss(trials)) {
        values = std::move(proposal);
        trials = std::move(outcome);
      } else {
        reach /= 3;
      }
    }
    return fit_loss(trials) < before * (1 - least_gain);
  }

  RunOptions options_;
  BatchOptions batch_;
  std::vector<const Parameter*> constants_;
  // Microseconds for each unit of each constant.
  std::map<const ValidatedRow*, std::vector<Prediction>> slopes_;
};

Rows small_enough(Rows rows) {
  std::erase_if(rows, [](const ValidatedRow* row) { return row->moved_bytes > most_fitted_bytes; });
  return rows;
}

}  // namespace

std::vector<FittedConstant> fit_chip(Chip& chip, const Rows& rows, const RunOptions& options,
                                     const BatchOptions& batch) {
  if (chip.fitted_keys.empty()) {
    fail("the chip {} has nothing to fit; list keys in its file, as fitted = [\"hbm.efficiency\"]",
         chip.name);
  }
  if (small_enough(rows).empty()) {
    fail(
        "--fit needs rows that move at most {}, and name no chip or a preset of the {} family; "
        "--chip chooses the family",
        format_bytes(most_fitted_bytes), chip.family);
  }
  Fitter fitter(chip, options, batch);
  const Values before = fitter.values_of(chip);
  const Values after = fitter.fit(small_enough(rows), before);

  std::vector<FittedConstant> constants;
  for (std::size_t i = 0; i < after.size(); ++i) {
    constants.push_back(
        {chip.fitted_keys[i], before[i], after[i], fitter.has_effect(i), after[i], after[i]});
  }
  if (after == before && std::ranges::none_of(constants, &FittedConstant::has_effect)) {
    fail("--fit has nothing to fit: no row's time depends on a constant in the fitted list of {}",
         chip.name);
  }
  const auto is_near = [](const Trial& trial) {
    return std::abs(trial.error(trial.nearer_us())) <= most_error_percent;
  };
  if (std::ranges::none_of(fitter.simulate(small_enough(rows), after), is_near)) {
    fail("--fit found no constants of {} that bring any row within {}% of its measured time",
         chip.name, most_error_percent);
  }
  chip = fitter.with_values(chip, after);

  const std::vector<Fold> folds = make_folds(rows);
  Progress progress(folds.size());
  for (std::size_t fold = 0; fold < folds.size(); ++fold, progress.advance()) {
    const auto& [training, held_out] = folds[fold];
    const Values values = fitter.refit(small_enough(training), after, fold);
    fitter.predict_held_out(held_out, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      constants[i].least = std::min(constants[i].least, values[i]);
      constants[i].most = std::max(constants[i].most, values[i]);
    }
  }
  return constants;
}

Calibration calibrate(Validation& validation, const RunOptions& options,
                      const BatchOptions& batch) {
  Chip chip = chip_to_fit(validation.rows, options);
  Rows rows;
  for (ValidatedRow& row : validation.rows) {
    if (use_for(row.item, chip) != ChipUse::none) rows.push_back(&row);
  }
  const std::vector<FittedConstant> constants = fit_chip(chip, rows, options, batch);
  for (ValidatedRow* row : rows) {
    for (const FittedConstant& each : constants) set_parameter(row->chip, each.key, each.after);
  }
  resimulate(rows, options, batch);
  return {chip, constants};
}

}  // namespace npusim
