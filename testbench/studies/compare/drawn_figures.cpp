#include "testbench/studies/compare/drawn_figures.hpp"

#include <algorithm>

namespace npusim {
namespace {

template <class Item, class Member>
std::vector<Member> each(const std::vector<Item>& items, Member Item::* member) {
  std::vector<Member> members(items.size());
  std::ranges::transform(items, members.begin(), member);
  return members;
}

}  // namespace

DrawnFigures::DrawnFigures(const Comparison& comparison) : nominal_(comparison.totals) {
  if (std::ranges::none_of(comparison.views, &ComparedView::counted)) return;
  for (const DrawnTotals& drawn : comparison.draws) {
    if (drawn.status == Status::ok) draws_.push_back(drawn.totals);
  }
}

DrawnFigures::DrawnFigures(const ComparedView& view)
    : nominal_(each(view.outcomes, &Outcome::figures)) {
  for (const std::vector<Outcome>& outcomes : view.draws) {
    if (first_failure(outcomes) == nullptr) draws_.push_back(each(outcomes, &Outcome::figures));
  }
}

std::optional<ValueRange> DrawnFigures::range(std::size_t planner, const FigureOf& figure) const {
  const std::optional<double> nominal = figure(nominal_[planner]);
  if (!nominal || draws_.empty()) return std::nullopt;
  ValueRange found{*nominal, *nominal};
  for (const std::vector<Figures>& drawn : draws_) {
    const std::optional<double> value = figure(drawn[planner]);
    if (!value) return std::nullopt;
    found.include(*value);
  }
  return found;
}

Contest DrawnFigures::contest(const ComparedTime& time) const {
  Contest found{each(nominal_, time.us)};
  for (const std::vector<Figures>& drawn : draws_) found.draws.push_back(each(drawn, time.us));
  return found;
}

}  // namespace npusim
