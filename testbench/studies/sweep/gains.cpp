#include "testbench/studies/sweep/gains.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "testbench/studies/sweep/names.hpp"

namespace npusim {
namespace {

GainSign sign_of(double gain) {
  if (clearly_less(1 - gain, 1)) return GainSign::faster;
  return clearly_less(1, 1 - gain) ? GainSign::slower : GainSign::tie;
}

void add_times(SweepTimes& sum, const SweepTimes& times, double weight) {
  sum.device_us += weight * times.device_us;
  sum.total_us += weight * times.total_us;
  sum.copy_us += weight * times.copy_us;
}

}  // namespace

double time_of(const SweepTimes& times, Measure measure) {
  switch (measure) {
    case Measure::step: return times.device_us;
    case Measure::copies: return times.copy_us;
    case Measure::total: return times.total_us;
  }
  return 0;
}

GainSign SweepGain::sign() const { return sign_of(nominal); }

std::int64_t SweepGain::sign_holds() const { return std::ranges::count(draws, sign(), sign_of); }

ValueRange SweepGain::range() const {
  ValueRange found{nominal, nominal};
  for (const double gain : draws) found.include(gain);
  return found;
}

SweepGains::SweepGains(const SavedSweep& sweep, bool count_matmul_operands) : sweep_(sweep) {
  group_cases(count_matmul_operands);
  add_up();
  choose_base();
  choose_models();
}

void SweepGains::group_cases(bool count_matmul_operands) {
  const std::vector<SweepCase>& cases = sweep_.cases;
  // A case that has no row yet could be any model's.
  if (std::ranges::count(cases, "", &SweepCase::model) > 0) return;
  std::vector<bool> may_work(cases.size());
  for (std::size_t row = 0; row < grid().rows_per_draw(); ++row) {
    if (sweep_.cells[row].status.value_or(Status::ok) == Status::ok)
      may_work[row % cases.size()] = true;
  }
  const bool all = count_matmul_operands || std::ranges::all_of(cases, &SweepCase::matmul_operand);
  std::map<std::string, std::size_t> indices;
  for (std::size_t item = 0; item < cases.size(); ++item) {
    if (!may_work[item]) {
      ++cases_that_never_ran_;
    } else if (cases[item].matmul_operand && !all) {
      ++operands_left_out_;
    } else {
      const auto [model, added] = indices.try_emplace(cases[item].model, models_.size());
      if (added) models_.push_back(model->first);
      cases_.resize(models_.size());
      cases_[model->second].push_back({item, static_cast<double>(cases[item].count)});
    }
  }
}

void SweepGains::add_up() {
  for (std::size_t draw = 0; draw <= grid().draw_count(); ++draw) {
    bool whole = !models_.empty();
    for (std::size_t point = 0; point < grid().point_count(); ++point) {
      for (std::size_t model = 0; model < models_.size(); ++model) {
        std::optional<SweepTimes>& sum = times_.emplace_back(SweepTimes());
        for (const auto& [item, weight] : cases_[model]) {
          const SweepCell& cell = sweep_.cells[grid().row_at({draw, point, item})];
          if (cell.status != Status::ok) sum.reset();
          if (sum) add_times(*sum, cell.times, weight);
        }
        whole = whole && (sum || !times(0, point, model));
      }
    }
    if (draw > 0 && whole) runs_.push_back(draw);
  }
}

void SweepGains::choose_base() {
  base_ = sweep_.base;
  if (!base_ || total(*base_) || !grid().crossed() || !sweep_.finished()) return;
  const std::size_t failed = *base_;
  std::size_t fewest = grid().axes().size() + 1;
  for (std::size_t point = 0; point < grid().point_count(); ++point) {
    const std::size_t changes = changes_at(grid(), failed, point).size();
    if (changes >= fewest || !total(point)) continue;
    fewest = changes;
    base_ = point;
  }
}

void SweepGains::choose_models() {
  const auto at_some_point = [&](std::size_t model, const auto& holds) {
    for (std::size_t point = 0; point < grid().point_count(); ++point) {
      if (times(0, point, model) && holds(*times(0, point, model))) return true;
    }
    return false;
  };
  for (std::size_t model = 0; model < models_.size(); ++model) {
    is_step_.push_back(
        at_some_point(model, [](const SweepTimes& it) { return it.copy_us < it.device_us; }));
    has_steps_ = has_steps_ || is_step_.back();
  }
  for (const Measure measure : all_measures) {
    std::vector<std::size_t> timed;
    std::vector<std::size_t>& chosen = models_in_[static_cast<std::size_t>(measure)];
    for (std::size_t model = 0; model < models_.size(); ++model) {
      if (has_steps_ && !is_step_[model] && measure != Measure::copies) continue;
      if (base_ && time_us(*base_, measure, model) == 0) continue;
      timed.push_back(model);
      // One model whose time vanishes would make the mean of all vanish.
      if (!at_some_point(model, [&](const SweepTimes& it) { return time_of(it, measure) == 0; }))
        chosen.push_back(model);
    }
    if (chosen.empty() && timed.size() == 1) chosen = timed;
  }
}

std::optional<SweepTimes> SweepGains::total(std::size_t point, std::size_t draw) const {
  if (models_.empty()) return std::nullopt;
  SweepTimes sum;
  for (std::size_t model = 0; model < models_.size(); ++model) {
    if (!times(draw, point, model)) return std::nullopt;
    add_times(sum, *times(draw, point, model), 1);
  }
  return sum;
}

std::optional<double> SweepGains::time_us(std::size_t point, Measure measure, ModelOrMean model,
                                          std::size_t draw) const {
  if (model) {
    const std::optional<SweepTimes>& found = times(draw, point, *model);
    if (!found || (has_steps_ && !is_step_[*model] && measure != Measure::copies)) return {};
    return time_of(*found, measure);
  }
  const std::vector<std::size_t>& members = models_in(measure);
  if (members.empty() || !total(point, draw)) return std::nullopt;
  if (members.size() == 1) return time_us(point, measure, members.front(), draw);
  double logs = 0;
  for (const std::size_t member : members)
    logs += std::log(time_of(*times(draw, point, member), measure));
  return std::exp(logs / static_cast<double>(members.size()));
}

std::optional<SweepGain> SweepGains::gain_between(std::size_t from, std::size_t to, Measure measure,
                                                  ModelOrMean model) const {
  SweepGain gain;
  for (const std::size_t draw : runs_) {
    const std::optional<double> before = time_us(from, measure, model, draw);
    const std::optional<double> after = time_us(to, measure, model, draw);
    if (before > 0 && after) {
      (draw == 0 ? gain.nominal : gain.draws.emplace_back()) = 1 - *after / *before;
    } else if (draw == 0) {
      return std::nullopt;
    }
  }
  return gain;
}

std::optional<SweepGain> SweepGains::gain(std::size_t point, Measure measure,
                                          ModelOrMean model) const {
  return base_ ? gain_between(*base_, point, measure, model) : std::nullopt;
}

std::size_t SweepGains::origin_of(std::size_t point) const {
  return grid().walks() && point > 0 ? point - 1 : base_.value_or(0);
}

std::optional<SweepGain> SweepGains::own_gain(std::size_t point, Measure measure,
                                              ModelOrMean model) const {
  return base_ ? gain_between(origin_of(point), point, measure, model) : std::nullopt;
}

std::vector<std::size_t> SweepGains::slowed_models(std::size_t point, Measure measure) const {
  std::vector<std::size_t> slowed;
  for (std::size_t model = 0; model < models_.size(); ++model) {
    const std::optional<SweepGain> found = own_gain(point, measure, model);
    if (found && found->sign() == GainSign::slower) slowed.push_back(model);
  }
  return slowed;
}

Contest SweepGains::contest(const std::vector<std::size_t>& points, Measure measure) const {
  Contest contest;
  for (const std::size_t draw : runs_) {
    Contest::Scores& scores = draw == 0 ? contest.nominal : contest.draws.emplace_back();
    for (const std::size_t point : points) scores.push_back(*time_us(point, measure, {}, draw));
  }
  return contest;
}

bool SweepGains::rows_differ(std::size_t point, std::size_t other) const {
  for (std::size_t draw = 0; draw <= grid().draw_count(); ++draw) {
    for (std::size_t item = 0; item < grid().case_count(); ++item) {
      const SweepCell& ours = sweep_.cells[grid().row_at({draw, point, item})];
      const SweepCell& theirs = sweep_.cells[grid().row_at({draw, other, item})];
      if (ours.status && theirs.status && ours != theirs) return true;
    }
  }
  return false;
}

}  // namespace npusim
