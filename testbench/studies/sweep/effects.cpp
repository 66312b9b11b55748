#include "testbench/studies/sweep/effects.hpp"

#include <cmath>
#include <functional>
#include <limits>

namespace npusim {
namespace {

using Time = double SweepTimes::*;

// 0 leaves a case out: it is a matmul operand, or it failed at every point.
std::vector<double> case_weights(const SavedSweep& sweep, bool count_matmul_operands,
                                 SweepFindings& findings) {
  const std::vector<SweepCase>& cases = sweep.cases;
  std::vector<bool> may_work(cases.size());
  for (std::size_t row = 0; row < sweep.grid.rows_per_draw(); ++row) {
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

bool moves_a_row(const SavedSweep& sweep, std::size_t axis, std::size_t draw) {
  const std::size_t cases = sweep.grid.case_count();
  const std::size_t stride = sweep.grid.stride(axis) * cases;
  for (const std::size_t line : lines_along(sweep.grid, axis)) {
    const std::size_t start = sweep.grid.row_at({draw, line, 0});
    for (std::size_t row = start; row < start + cases; ++row) {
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

std::vector<PointTotal> point_totals(const SavedSweep& sweep, std::size_t draw,
                                     const std::vector<double>& weights) {
  std::vector<PointTotal> points;
  for (std::size_t point = 0; point < sweep.grid.point_count(); ++point) {
    points.push_back(add_up(sweep.cells.data() + sweep.grid.row_at({draw, point, 0}), weights));
  }
  return points;
}

Effect effect_of(const SweepGrid& grid, const std::vector<PointTotal>& points, std::size_t axis) {
  return {axis, spread_of(grid, points, axis, &SweepTimes::device_us),
          spread_of(grid, points, axis, &SweepTimes::total_us)};
}

void add_draw(SweepFindings& findings, const SweepGrid& grid, std::vector<PointTotal> points) {
  for (std::size_t point = 0; point < points.size(); ++point) {
    if (!findings.points[point].times) {
      points[point].times.reset();
    } else if (!points[point].times) {
      return;
    }
  }
  DrawnFindings& drawn = findings.draws.emplace_back(DrawnFindings{std::move(points)});
  for (const Effect& effect : findings.effects)
    drawn.effects.push_back(effect_of(grid, drawn.points, effect.axis));
}

Contest contest_of(const SweepFindings& findings, const auto& scores_of) {
  Contest contest{scores_of(findings)};
  for (const DrawnFindings& drawn : findings.draws) contest.draws.push_back(scores_of(drawn));
  return contest;
}

}  // namespace

Contest SweepFindings::point_contest(Time time) const {
  return contest_of(*this, [&](const auto& run) {
    Contest::Scores scores;
    for (const PointTotal& point : run.points) {
      scores.push_back(point.times ? *point.times.*time : std::numeric_limits<double>::infinity());
    }
    return scores;
  });
}

Contest SweepFindings::effect_contest() const {
  return contest_of(*this, [](const auto& run) {
    Contest::Scores scores;
    for (const Effect& effect : run.effects) scores.push_back(1 / effect.ratio());
    return scores;
  });
}

ValueRange SweepFindings::ratio_range(std::size_t effect, Spread Effect::* time) const {
  const Spread& nominal = effects[effect].*time;
  ValueRange range{nominal.ratio, nominal.ratio};
  for (const DrawnFindings& drawn : draws) {
    const std::vector<Level>& levels = (drawn.effects[effect].*time).levels;
    const auto worst = std::ranges::find(levels, nominal.worst_value, &Level::value);
    const auto best = std::ranges::find(levels, nominal.best_value, &Level::value);
    if (worst != levels.end() && best != levels.end())
      range.include(worst->mean_us / best->mean_us);
  }
  return range;
}

SweepFindings analyse_sweep(const SavedSweep& sweep, bool count_matmul_operands) {
  const SweepGrid& grid = sweep.grid;
  SweepFindings findings;
  const std::vector<double> weights = case_weights(sweep, count_matmul_operands, findings);
  findings.points = point_totals(sweep, 0, weights);
  findings.fastest_point = fastest(findings.points, &SweepTimes::device_us);
  findings.fastest_point_in_total = fastest(findings.points, &SweepTimes::total_us);
  for (std::size_t axis = 0; axis < grid.axes().size(); ++axis) {
    if (grid.axes()[axis].values.size() < 2) continue;
    Effect& effect = findings.effects.emplace_back(effect_of(grid, findings.points, axis));
    for (std::size_t draw = 0; draw <= grid.draw_count() && !effect.moves_a_row; ++draw) {
      effect.moves_a_row = moves_a_row(sweep, axis, draw);
    }
  }
  std::ranges::stable_sort(findings.effects, std::greater{}, &Effect::ratio);
  for (std::size_t draw = 1; findings.fastest_point && draw <= grid.draw_count(); ++draw) {
    add_draw(findings, grid, point_totals(sweep, draw, weights));
  }
  return findings;
}

}  // namespace npusim
