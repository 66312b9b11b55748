// The costs that a user gives to a sweep's values, such as area.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/studies/sweep/grid.hpp"

namespace npusim {

struct ValueCost {
  std::string key;    // of an axis, or the name of a walk's step
  std::string value;  // empty for a step
  double cost = 0;
};

// Of one item of "KEY=VALUE:COST,..." or "STEP=COST". Throws unless the cost is a number.
ValueCost parse_cost(std::string_view key, std::string_view item);

// For each point, what its values cost above the base's, which cost 0 unless stated. A point has
// none if one of its other values has none. Throws for a cost that is given twice, or for a key or
// value that the sweep lacks, unless the grid is not yet `whole`.
std::vector<std::optional<double>> point_costs(const SweepGrid& grid, std::size_t base,
                                               const std::vector<ValueCost>& costs, bool whole);

// Of entrants with these costs and times, those that are faster than all that cost no more, the
// cheapest first. Even a tie counts, since a small gain that costs little may be the best buy.
std::vector<std::size_t> pareto_front(const std::vector<double>& costs,
                                      const std::vector<double>& times);

}  // namespace npusim
