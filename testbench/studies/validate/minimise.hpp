// Minimises a cheap function within bounds, by NLopt.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace npusim {

// Needs no gradient, and gives the same answer every time. `start` lies within the bounds.
std::vector<double> minimise(const std::function<double(std::span<const double>)>& function,
                             std::vector<double> start, const std::vector<double>& lower,
                             const std::vector<double>& upper);

}  // namespace npusim
