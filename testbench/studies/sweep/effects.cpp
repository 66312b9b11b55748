#include "testbench/studies/sweep/effects.hpp"

#include <cmath>
#include <functional>

namespace npusim {
namespace {

using Time = double SweepTimes::*;

// 0 leaves a case out: it is a matmul operand, or it failed at every point.
std::vector<double> case_weights(const SavedSweep& sweep, bool count_matmul_operands,
                                 SweepFindings& findings) {
  const std::vector<SweepCase>& cases = sweep.cases;
  std::vector<bool> may_work(cases.size());
  for (std::size_t row = 0; row < sweep.cells.size(); ++row) {
    if (sweep.cells[row].status.value_or(Status::ok) == Status::ok)
      may_work[row % cases.size()] = true;
  }
  const bool all = count_matmul_operands || std::ranges::all_of(cases, &SweepCase::matmul_operand);
  std::vector<double> weights(cases.size());
  for (std::size_t item = 0; item < cases.size(); ++item) {
    if (!may_work[item]) {
      ++findings.cases_that_never_ran;
    } else if (cases[item].matmul_operand && !all) {
      ++findings.operands_left_out;
    } else {
      weights[item] = static_cast<double>(cases[item].count);
    }
  }
  return weights;
}

PointTotal add_up(const SweepCell* cells, const std::vector<double>& weights) {
  PointTotal total;
  SweepTimes times;
  bool whole = true;
  for (const double weight : weights) {
    const SweepCell& cell = *cells++;
    if (cell.status) ++(cell.status == Status::ok ? total.ok : total.failed);
    whole = whole && (weight == 0 || cell.status == Status::ok);
    times.device_us += weight * cell.times.device_us;
    times.total_us += weight * cell.times.total_us;
  }
  if (whole && total.ok > 0) total.times = times;
  return total;
}

// The other time breaks ties.
std::optional<std::size_t> fastest(const std::vector<PointTotal>& points, Time time) {
  const auto found = std::ranges::min_element(points, {}, [&](const PointTotal& point) {
    const SweepTimes times = point.times.value_or(SweepTimes{});
    return std::tuple(!point.times, times.*time, times.device_us + times.total_us);
  });
  return found->times ? std::optional<std::size_t>(found - points.begin()) : std::nullopt;
}

Level level_of(std::size_t value, const std::vector<double>& times_us) {
  double logs = 0;
  for (const double us : times_us) logs += std::log(us);
  const auto [least, most] = std::ranges::minmax(times_us);
  return {value, std::exp(logs / static_cast<double>(times_us.size())), least, most};
}

// A line is the points that differ only in this axis, and goes by the first of them.
std::vector<std::size_t> lines_along(const SweepGrid& grid, std::size_t axis) {
  const std::size_t stride = grid.stride(axis);
  std::vector<std::size_t> lines;
  for (std::size_t point = 0; point < grid.point_count(); ++point) {
    if (point / stride % grid.axes()[axis].values.size() == 0) lines.push_back(point);
  }
  return lines;
}

Spread spread_of(const SweepGrid& grid, const std::vector<PointTotal>& points, std::size_t axis,
                 Time time) {
  std::vector<std::size_t> lines = lines_along(grid, axis);
  const std::size_t stride = grid.stride(axis);
  const auto times = [&](std::size_t line, std::size_t value) {
    return points[line + value * stride].times;
  };
  std::vector<std::size_t> working;
  for (std::size_t value = 0; value < grid.axes()[axis].values.size(); ++value) {
    const auto works = [&](std::size_t line) { return times(line, value).has_value(); };
    if (std::ranges::any_of(lines, works)) working.push_back(value);
  }
  std::erase_if(lines, [&](std::size_t line) {
    return std::ranges::any_of(working, [&](std::size_t value) {
      return times(line, value).value_or(SweepTimes{}).*time <= 0;
    });
  });
  if (lines.empty() || working.size() < 2) return {};

  std::vector<Level> levels;
  for (const std::size_t value : working) {
    std::vector<double> times_us(lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i) times_us[i] = *times(lines[i], value).*time;
    levels.push_back(level_of(value, times_us));
  }
  const auto [best, worst] = std::ranges::minmax(levels, {}, &Level::mean_us);
  return {levels, best.value, worst.value, worst.mean_us / best.mean_us};
}

bool moves_a_row(const SavedSweep& sweep, std::size_t axis) {
  const std::size_t cases = sweep.grid.case_count();
  const std::size_t stride = sweep.grid.stride(axis) * cases;
  for (const std::size_t line : lines_along(sweep.grid, axis)) {
    for (std::size_t row = line * cases; row < (line + 1) * cases; ++row) {
      const SweepCell* first = nullptr;
      for (std::size_t value = 0; value < sweep.grid.axes()[axis].values.size(); ++value) {
        const SweepCell& cell = sweep.cells[row + value * stride];
        if (cell.status && first == nullptr) first = &cell;
        if (cell.status && cell != *first) return true;
      }
    }
  }
  return false;
}

}  // namespace

SweepFindings analyse_sweep(const SavedSweep& sweep, bool count_matmul_operands) {
  const SweepGrid& grid = sweep.grid;
  SweepFindings findings;
  const std::vector<double> weights = case_weights(sweep, count_matmul_operands, findings);
  for (std::size_t point = 0; point < grid.point_count(); ++point) {
    findings.points.push_back(add_up(sweep.cells.data() + point * grid.case_count(), weights));
  }
  findings.fastest_point = fastest(findings.points, &SweepTimes::device_us);
  findings.fastest_point_in_total = fastest(findings.points, &SweepTimes::total_us);
  for (std::size_t axis = 0; axis < grid.axes().size(); ++axis) {
    if (grid.axes()[axis].values.size() < 2) continue;
    findings.effects.push_back(
        {axis, spread_of(grid, findings.points, axis, &SweepTimes::device_us),
         spread_of(grid, findings.points, axis, &SweepTimes::total_us), moves_a_row(sweep, axis)});
  }
  std::ranges::stable_sort(findings.effects, std::greater{}, &Effect::ratio);
  return findings;
}

}  // namespace npusim
