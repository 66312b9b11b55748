#include "testbench/studies/sweep/findings.hpp"

#include <algorithm>
#include <cmath>

#include "testbench/studies/sweep/names.hpp"

namespace npusim {

SweepFindings::SweepFindings(const SavedSweep& sweep, const SummaryOptions& options)
    : SweepGains(sweep, options.count_matmul_operands),
      cost_unit_(options.cost_unit.empty() ? "unit" : options.cost_unit) {
  choose_measures();
  if (base() && !options.costs.empty())
    costs_ = point_costs(grid(), *base(), options.costs, sweep.finished());
}

void SweepFindings::choose_measures() {
  measures_ = {has_steps() ? Measure::step : Measure::copies};
  if (has_steps() && !models_in(Measure::copies).empty()) measures_.push_back(Measure::copies);
  const auto moves = [&](std::size_t point, Measure measure) {
    const std::optional<SweepGain> found = own_gain(point, measure);
    return found && found->sign() != GainSign::tie;
  };
  bool device_moves = false;
  bool host_alone_moves = false;
  for (const std::size_t point : ranked(Measure::total)) {
    device_moves = device_moves || moves(point, Measure::step) || moves(point, Measure::copies);
    const double on_device = own_gain(point, lead()).value_or(SweepGain()).nominal;
    const bool opposed =
        on_device * own_gain(point, Measure::total).value_or(SweepGain()).nominal < 0;
    if (moves(point, Measure::total) && (opposed || !moves(point, lead()))) host_alone_moves = true;
  }
  if (host_alone_moves)
    measures_.insert(device_moves ? measures_.end() : measures_.begin(), Measure::total);
  if (models_in(lead()).empty()) measures_ = {Measure::total};
}

std::vector<std::size_t> SweepFindings::ranked(Measure measure) const {
  if (!base() || !(time_us(*base(), measure) > 0)) return {};
  // Of equally fast points, the one that changes least comes first.
  std::vector<std::tuple<double, std::size_t, std::size_t>> order;
  for (std::size_t point = 0; point < grid().point_count(); ++point) {
    const std::optional<double> us = time_us(point, measure);
    if (us && point != base()) order.emplace_back(*us, changes(point).size(), point);
  }
  if (!grid().walks()) std::ranges::sort(order);
  std::vector<std::size_t> points;
  for (const auto& [us, changed, point] : order) points.push_back(point);
  return points;
}

std::vector<std::size_t> SweepFindings::single_changes(Measure measure) const {
  std::vector<std::size_t> points = ranked(measure);
  std::erase_if(points, [&](std::size_t point) { return changes(point).size() > 1; });
  return points;
}

std::vector<std::size_t> SweepFindings::shown_by_model() const {
  if (!base()) return {};
  std::vector<std::size_t> points = single_changes(lead());
  const std::vector<std::size_t> all = ranked(lead());
  if (!all.empty() && changes(all.front()).size() > 1) points.insert(points.begin(), all.front());
  for (std::size_t point = 0; point < grid().point_count(); ++point) {
    if (changes(point).size() != 1 || gain(point, lead())) continue;
    for (std::size_t model = 0; model < models().size(); ++model) {
      if (!own_gain(point, lead(), model)) continue;
      points.push_back(point);
      break;
    }
  }
  if (grid().walks()) std::ranges::sort(points);
  return points;
}

std::vector<CostedPoint> SweepFindings::costed(Measure measure) const {
  std::vector<CostedPoint> found;
  for (std::size_t point = 0; point < costs_.size(); ++point) {
    const std::optional<SweepGain> saved = gain(point, measure);
    if (costs_[point] && saved) found.push_back({point, *costs_[point], *saved});
  }
  std::ranges::stable_sort(found, {}, [&](const CostedPoint& it) {
    return std::tuple(it.cost, -it.gain.nominal, changes(it.point).size());
  });
  std::vector<double> costs;
  std::vector<std::size_t> points;
  for (const CostedPoint& entrant : found) {
    costs.push_back(entrant.cost);
    points.push_back(entrant.point);
  }
  const Contest times = contest(points, measure);
  for (const std::size_t i : pareto_front(costs, times.nominal)) found[i].on_front = true;
  for (const Contest::Scores& drawn : times.draws) {
    for (const std::size_t i : pareto_front(costs, drawn)) ++found[i].on_front_in_draws;
  }
  return found;
}

std::optional<SweepGain> SweepFindings::gain_per_cost(std::size_t point, Measure measure,
                                                      ModelOrMean model) const {
  std::optional<SweepGain> each = own_gain(point, measure, model);
  if (!each || !has_costs() || !costs_[point]) return std::nullopt;
  const double units = std::abs(*costs_[point] - *costs_[origin_of(point)]);
  if (units == 0) return std::nullopt;
  each->nominal /= units;
  for (double& drawn : each->draws) drawn /= units;
  return each;
}

std::vector<AxisMove> SweepFindings::changes(std::size_t point) const {
  return changes_at(grid(), *base(), point);
}

std::string SweepFindings::name(std::size_t point) const {
  return change_name(grid(), *base(), point);
}

std::vector<std::size_t> SweepFindings::axes_off_own() const {
  std::vector<std::size_t> off;
  for (const AxisMove& move : grid().moves(*base())) {
    const SweepAxis& axis = grid().axes()[move.axis];
    if (!axis.same_value(grid().value(move), axis.own)) off.push_back(move.axis);
  }
  return off;
}

std::string SweepFindings::base_name() const {
  std::vector<AxisMove> off;
  for (const std::size_t axis : axes_off_own()) off.push_back(grid().moves(*base())[axis]);
  if (!off.empty()) return grid().describe(off);
  return sweep().base_chip.empty() ? "the cases' own chips" : sweep().base_chip;
}

std::string SweepFindings::base_in_full() const {
  const std::string& conditions = sweep().base_conditions;
  const std::string& chip = sweep().base_chip;
  const bool names_chip = chip.empty() || base_name().find(chip) != std::string::npos;
  return base_name() + (names_chip ? "" : " on " + chip) +
         (conditions.empty() ? "" : " (" + conditions + ")");
}

std::string SweepFindings::noun(Measure measure) const {
  if (measure == Measure::total) return "the total time";
  return measure == Measure::step ? "the whole step" : "the copies' time";
}

std::string SweepFindings::scope(Measure measure) const {
  const std::vector<std::size_t>& members = models_in(measure);
  return members.size() == 1 ? models()[members.front()]
                             : fmt::format("geometric mean of {} models", members.size());
}

std::string gain_size_text(double gain) {
  const double percent = 100 * std::abs(gain);
  if (percent == 0) return "0%";
  // A small effect must not read as none.
  if (percent < 0.005)
    return fmt::format("{:.{}f}%", percent, -static_cast<int>(std::floor(std::log10(percent))));
  return fmt::format("{:.{}f}%", percent, percent < 0.995 ? 2 : 1);
}

std::string gain_text(double gain) {
  return (gain > 0 ? "+" : gain < 0 ? "-" : "") + gain_size_text(gain);
}

std::string gain_range_text(const SweepGain& gain) {
  return gain.draws.empty() ? "" : range_text(gain.range(), gain_text);
}

std::string gain_with_range(const SweepGain& gain) {
  const std::string nominal = gain_text(gain.nominal);
  const std::string range = gain_range_text(gain);
  return range.empty() || range == nominal ? nominal : fmt::format("{} ({})", nominal, range);
}

}  // namespace npusim
