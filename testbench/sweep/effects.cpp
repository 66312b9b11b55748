#include "testbench/sweep/effects.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace npusim {
namespace {

bool is_ok(const SavedRow& row) { return row.present() && row.status == Status::ok; }

// 0 leaves a case out: it is a matmul operand, or it failed at every point.
std::vector<double> case_weights(const Sweep& sweep, const std::vector<SavedRow>& rows,
                                 bool count_matmul_operands) {
  const std::vector<Case>& cases = sweep.workload().cases;
  const bool all = count_matmul_operands || std::ranges::all_of(cases, &Case::matmul_operand);
  std::vector<double> weights(cases.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Case& item = cases[row % cases.size()];
    if ((all || !item.matmul_operand) && (is_ok(rows[row]) || !rows[row].present())) {
      weights[row % cases.size()] = static_cast<double>(item.count);
    }
  }
  return weights;
}

PointTotal add_up(const SavedRow* rows, const std::vector<double>& weights) {
  PointTotal total;
  double device_us = 0;
  bool whole = true;
  for (const double weight : weights) {
    const SavedRow& row = *rows++;
    if (row.present()) ++(is_ok(row) ? total.ok : total.failed);
    whole = whole && (weight == 0 || is_ok(row));
    device_us += weight * row.device_us;
  }
  if (whole && total.ok > 0) total.device_us = device_us;
  return total;
}

Level level_of(std::size_t value, const std::vector<double>& times_us) {
  double logs = 0;
  for (const double us : times_us) logs += std::log(us);
  const auto [least, most] = std::ranges::minmax(times_us);
  return {value, std::exp(logs / static_cast<double>(times_us.size())), least, most};
}

std::vector<Level> levels_of(const Sweep& sweep, const std::vector<PointTotal>& points,
                             std::size_t axis) {
  std::size_t stride = 1;
  for (std::size_t after = axis + 1; after < sweep.axes().size(); ++after) {
    stride *= sweep.axes()[after].values.size();
  }
  const std::size_t count = sweep.axes()[axis].values.size();
  // A line is the points that differ only in this axis, and goes by the first of them.
  std::vector<std::size_t> lines;
  for (std::size_t point = 0; point < points.size(); ++point) {
    if (point / stride % count == 0) lines.push_back(point);
  }
  const auto time_us = [&](std::size_t line, std::size_t value) {
    return points[line + value * stride].device_us.value_or(0);
  };

  std::vector<std::size_t> working;
  for (std::size_t value = 0; value < count; ++value) {
    if (std::ranges::any_of(lines, [&](std::size_t line) { return time_us(line, value) > 0; })) {
      working.push_back(value);
    }
  }
  std::erase_if(lines, [&](std::size_t line) {
    return std::ranges::any_of(working,
                               [&](std::size_t value) { return time_us(line, value) <= 0; });
  });
  if (lines.empty()) return {};

  std::vector<Level> levels;
  for (const std::size_t value : working) {
    std::vector<double> times_us(lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i) times_us[i] = time_us(lines[i], value);
    levels.push_back(level_of(value, times_us));
  }
  return levels;
}

}  // namespace

SweepFindings analyse_sweep(const Sweep& sweep, const std::vector<SavedRow>& rows,
                            bool count_matmul_operands) {
  SweepFindings findings;
  const std::vector<double> weights = case_weights(sweep, rows, count_matmul_operands);
  for (std::size_t point = 0; point < sweep.point_count(); ++point) {
    findings.points.push_back(add_up(&rows[point * sweep.case_count()], weights));
    const std::optional<double>& us = findings.points.back().device_us;
    if (us &&
        (!findings.fastest_point || us < findings.points[*findings.fastest_point].device_us)) {
      findings.fastest_point = point;
    }
  }
  for (std::size_t axis = 0; axis < sweep.axes().size(); ++axis) {
    const std::vector<Level> levels = levels_of(sweep, findings.points, axis);
    if (levels.size() < 2) continue;
    const auto [best, worst] = std::ranges::minmax(levels, {}, &Level::mean_us);
    findings.effects.push_back(
        {axis, levels, best.value, worst.value, worst.mean_us / best.mean_us});
  }
  std::ranges::stable_sort(findings.effects, std::greater{}, &Effect::ratio);
  return findings;
}

}  // namespace npusim
