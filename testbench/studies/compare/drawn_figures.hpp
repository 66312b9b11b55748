// The figures of a comparison, or of one of its views, over the draws that ran.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "testbench/report/contest.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {

using FigureOf = std::function<std::optional<double>(const Figures&)>;

class DrawnFigures {
 public:
  explicit DrawnFigures(const Comparison& comparison);
  explicit DrawnFigures(const ComparedView& view);

  std::int64_t draws() const { return std::ssize(draws_); }

  // Over the nominal run and the draws. Empty without draws, or if one lacks the figure.
  std::optional<ValueRange> range(std::size_t planner, const FigureOf& figure) const;
  Contest contest(const ComparedTime& time) const;

 private:
  std::vector<Figures> nominal_;  // one for each planner
  std::vector<std::vector<Figures>> draws_;
};

inline FigureOf speedup_in(const ComparedTime& time) {
  return std::bind_front(&ComparedTime::speedup, time);
}
inline double gain_us(const Figures& figures) { return figures.gain.us(); }

}  // namespace npusim
