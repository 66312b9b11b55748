#include "testbench/studies/sweep/names.hpp"

#include <fmt/ranges.h>

#include "testbench/studies/sweep/walk.hpp"

namespace npusim {

std::string point_name(const SweepGrid& grid, std::size_t point) {
  if (!grid.crossed() && point == 0) return "the base chip";
  if (grid.walks()) return fmt::format("step {} ({})", point, step_name(grid.axes()[point - 1]));
  return grid.describe(grid.moves(point));
}

std::vector<AxisMove> changes_at(const SweepGrid& grid, std::size_t base, std::size_t point) {
  std::vector<AxisMove> moves = grid.moves(point);
  for (const AxisMove& shared : grid.moves(grid.walks() && point > 0 ? point - 1 : base))
    std::erase(moves, shared);
  return moves;
}

std::string change_name(const SweepGrid& grid, std::size_t base, std::size_t point) {
  if (point == base) return "the base";
  return grid.crossed() ? grid.describe(changes_at(grid, base, point)) : point_name(grid, point);
}

std::string base_value(const SweepGrid& grid, std::size_t base, std::size_t axis) {
  return grid.crossed() ? grid.value(grid.moves(base)[axis]) : grid.axes()[axis].own;
}

std::string step_values(const SweepAxis& step) {
  if (step.values.front().empty()) return "no row yet";
  std::vector<std::string> changes;
  for (const std::string& key : step.keys()) {
    changes.push_back(fmt::format("{} {} to {}", key, step.part(step.own, key),
                                  step.part(step.values.front(), key)));
  }
  return fmt::to_string(fmt::join(changes, ", "));
}

}  // namespace npusim
