#include "testbench/studies/sweep/reason.hpp"

#include <algorithm>

namespace npusim {
namespace {

void add_amounts(NamedAmounts& sum, const SweepGains& gains, std::size_t point, std::size_t model,
                 NamedAmounts RowLimits::* amounts, double factor) {
  const auto& details = gains.sweep().details;
  for (const auto& [item, weight] : gains.cases_of(model)) {
    const auto row = details.find(gains.grid().row_at({0, point, item}));
    if (row == details.end()) continue;
    for (const auto& [name, amount] : row->second.limits.*amounts)
      sum[name] += factor * weight * amount;
  }
}

void add_kernel_changes(ChangeReason& reason, const NamedAmounts& added_launches) {
  if (added_launches.empty()) return;
  const auto [least, most] =
      std::ranges::minmax_element(added_launches, {}, [](const auto& it) { return it.second; });
  if (least->second < 0) reason.fewer_kernel = least->first;
  if (most->second > 0) reason.more_kernel = most->first;
}

}  // namespace

std::optional<ChangeReason> reason_for(const SweepGains& gains, std::size_t point, Measure measure,
                                       ModelOrMean model) {
  const std::optional<SweepGain> gain = gains.own_gain(point, measure, model);
  if (!gain || measure == Measure::total) return std::nullopt;
  const std::size_t origin = gains.origin_of(point);
  const auto times = measure == Measure::copies ? &RowLimits::copy_us : &RowLimits::all_us;
  const std::vector<std::size_t> members = model ? std::vector{*model} : gains.models_in(measure);
  NamedAmounts before;
  NamedAmounts after;
  NamedAmounts added_launches;
  for (const std::size_t member : members) {
    const double factor = 1 / (*gains.time_us(origin, measure, member) * members.size());
    add_amounts(before, gains, origin, member, times, factor);
    add_amounts(after, gains, point, member, times, factor);
    add_amounts(added_launches, gains, origin, member, &RowLimits::copy_kernels, -1);
    add_amounts(added_launches, gains, point, member, &RowLimits::copy_kernels, 1);
  }
  for (const auto& [bound, share] : after) before.try_emplace(bound);
  std::vector<BoundShares> bounds;
  for (const auto& [bound, share] : before) bounds.push_back({bound, share, after[bound]});
  if (bounds.empty() || before.contains(std::string(unrecorded_bound))) return std::nullopt;

  const auto shift = [&](const BoundShares& it) {
    return gain->nominal > 0 ? it.before - it.after : it.after - it.before;
  };
  ChangeReason reason{std::ranges::max(bounds, {}, &BoundShares::before),
                      std::ranges::max(bounds, {}, &BoundShares::after),
                      std::ranges::max(bounds, {}, shift)};
  if (reason.limit_after.after == 0) reason.limit_after = {};
  if (shift(reason.changed_most) < tie_margin) reason.changed_most = {};
  add_kernel_changes(reason, added_launches);
  return reason;
}

}  // namespace npusim
