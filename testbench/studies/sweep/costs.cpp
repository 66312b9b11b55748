#include "testbench/studies/sweep/costs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "testbench/studies/sweep/walk.hpp"

namespace npusim {
namespace {

// By axis, and by the index of a value; one past the last is the axis's own, if that is not listed.
using StatedCosts = std::map<std::pair<std::size_t, std::size_t>, double>;

std::size_t costed_axis(const SweepGrid& grid, const std::string& key) {
  std::vector<std::string> names;
  for (const SweepAxis& axis : grid.axes())
    names.push_back(grid.walks() ? step_name(axis) : axis.key);
  const auto found = std::ranges::find(names, key);
  if (found == names.end()) {
    fail("--cost names {}, but the sweep's {} are {}", key, grid.walks() ? "steps" : "keys",
         fmt::join(names, ", "));
  }
  return found - names.begin();
}

std::optional<std::size_t> costed_value(const SweepGrid& grid, const SweepAxis& axis,
                                        const ValueCost& given, bool whole) {
  if (grid.walks()) {
    if (!given.value.empty()) fail("a step has one cost, as in --cost {}=2.5", given.key);
    return 0;
  }
  if (given.value.empty()) {
    fail("--cost takes each value with its cost, as in {}={}:2.5", axis.key,
         axis.values.empty() ? "VALUE" : axis.values.back());
  }
  if (const std::optional<std::size_t> listed = axis.find(given.value)) return listed;
  if (axis.same_value(given.value, axis.own)) return axis.values.size();
  if (!whole) return std::nullopt;
  fail("--cost names {}={}, but the sweep's values are {}", axis.key, given.value,
       fmt::join(axis.values, ", "));
}

StatedCosts stated_costs(const SweepGrid& grid, const std::vector<ValueCost>& costs, bool whole) {
  StatedCosts stated;
  for (const ValueCost& given : costs) {
    const std::size_t axis = costed_axis(grid, given.key);
    const std::optional<std::size_t> value = costed_value(grid, grid.axes()[axis], given, whole);
    if (value && !stated.emplace(std::pair(axis, *value), given.cost).second) {
      fail("--cost gives {}{}{} two costs", given.key, given.value.empty() ? "" : "=", given.value);
    }
  }
  std::vector<std::string> lacking;
  for (std::size_t step = 0; whole && grid.walks() && step < grid.axes().size(); ++step) {
    if (!stated.contains({step, 0})) lacking.push_back(step_name(grid.axes()[step]));
  }
  if (!lacking.empty()) {
    fail("a walk's costs add up, so each step needs a --cost, if only 0; there is none for {}",
         fmt::join(lacking, ", "));
  }
  return stated;
}

}  // namespace

ValueCost parse_cost(std::string_view key, std::string_view item) {
  const std::size_t colon = item.rfind(':');
  std::string_view number = trim(item.substr(colon + 1));
  if (number.starts_with('+')) number.remove_prefix(1);
  const std::optional<double> cost = parse_number<double>(number);
  if (!cost || !std::isfinite(*cost)) {
    fail("--cost has '{}' for {}, but takes VALUE:COST with a number, as in ub.kib=384:2.5", item,
         key);
  }
  return {plain_axis_key(key), std::string(colon == item.npos ? "" : trim(item.substr(0, colon))),
          *cost};
}

std::vector<std::optional<double>> point_costs(const SweepGrid& grid, std::size_t base,
                                               const std::vector<ValueCost>& costs, bool whole) {
  const StatedCosts stated = stated_costs(grid, costs, whole);
  const std::vector<AxisMove> at_base = grid.moves(base);
  std::vector<std::optional<double>> found(grid.point_count(), 0.0);
  for (std::size_t point = 0; point < found.size(); ++point) {
    for (const auto& [axis, value] : grid.moves(point)) {
      const std::size_t own =
          grid.crossed() ? at_base[axis].value : grid.axes()[axis].values.size();
      if (value == own) continue;
      if (!stated.contains({axis, value})) {
        found[point].reset();
        break;
      }
      const double own_cost = stated.contains({axis, own}) ? stated.at({axis, own}) : 0;
      // So that 0.3 - 0.1 - 0.2 is free, and does not buy a vast gain for each unit.
      found[point] =
          std::round((*found[point] + stated.at({axis, value}) - own_cost) * 1e12) / 1e12;
    }
  }
  return found;
}

std::vector<std::size_t> pareto_front(const std::vector<double>& costs,
                                      const std::vector<double>& times) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::pair(costs[i], times[i]); });
  std::vector<std::size_t> front;
  for (const std::size_t entrant : order) {
    if (front.empty() || times[entrant] < times[front.back()]) front.push_back(entrant);
  }
  return front;
}

}  // namespace npusim
