// The time that each point of a sweep saves, for each model and as their geometric mean.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/report/contest.hpp"
#include "testbench/studies/sweep/saved_sweep.hpp"

namespace npusim {

// The device time of all kernels, of the copies, and the time with the host's costs.
enum class Measure : std::uint8_t { step, copies, total };
inline constexpr std::array all_measures{Measure::step, Measure::copies, Measure::total};

constexpr std::string_view name_of(Measure value) {
  switch (value) {
    case Measure::step: return "step";
    case Measure::copies: return "copies";
    case Measure::total: return "total";
  }
  return "";
}

double time_of(const SweepTimes& times, Measure measure);

enum class GainSign : std::uint8_t { slower, tie, faster };

constexpr std::string_view name_of(GainSign value) {
  switch (value) {
    case GainSign::slower: return "slower";
    case GainSign::tie: return "tie";
    case GainSign::faster: return "faster";
  }
  return "";
}

// The share of the time that is saved: 0.5 halves it, and -1 doubles it.
struct SweepGain {
  double nominal = 0;
  std::vector<double> draws;

  GainSign sign() const;
  std::int64_t sign_holds() const;  // in so many draws
  ValueRange range() const;         // over the nominal run and the draws
};

// One model, by its index, or else the mean.
using ModelOrMean = std::optional<std::size_t>;

// A model's time at a point is weighted by count, over its cases that work at some point. It has
// none where one of those does not, since part of a model cannot be compared with the whole; and
// the mean has none unless every model has.
class SweepGains {
 public:
  // Matmul operands count only if asked, or if the workload has nothing else. The sweep must
  // outlive this.
  SweepGains(const SavedSweep& sweep, bool count_matmul_operands);

  const SavedSweep& sweep() const { return sweep_; }
  const SweepGrid& grid() const { return sweep_.grid; }
  const std::vector<std::string>& models() const { return models_; }
  // Those that the mean is over. A time of 0 has no ratio, and copies alone are no step.
  const std::vector<std::size_t>& models_in(Measure measure) const {
    return models_in_[static_cast<std::size_t>(measure)];
  }
  // Whether some model has kernels besides its copies.
  bool has_steps() const { return has_steps_; }

  // The sweep's own; but if that fails in a crossed sweep, the nearest point that works.
  std::optional<std::size_t> base() const { return base_; }

  // The nominal run, 0, and then the draws that have every time which it has.
  const std::vector<std::size_t>& runs() const { return runs_; }
  std::size_t draw_count() const { return runs_.size() - 1; }

  // Of all models, added up.
  std::optional<SweepTimes> total(std::size_t point, std::size_t draw = 0) const;
  std::optional<double> time_us(std::size_t point, Measure measure, ModelOrMean model = {},
                                std::size_t draw = 0) const;
  std::optional<SweepGain> gain_between(std::size_t from, std::size_t to, Measure measure,
                                        ModelOrMean model = {}) const;
  // Over the base.
  std::optional<SweepGain> gain(std::size_t point, Measure measure, ModelOrMean model = {}) const;
  // The point that a change starts from: the base, or in a walk the point before.
  std::size_t origin_of(std::size_t point) const;
  std::optional<SweepGain> own_gain(std::size_t point, Measure measure,
                                    ModelOrMean model = {}) const;
  // The models that the point's own change makes slower.
  std::vector<std::size_t> slowed_models(std::size_t point, Measure measure) const;
  // By the mean. The points must have one.
  Contest contest(const std::vector<std::size_t>& points, Measure measure) const;

  // Whether the two differ in any one row, which sums and means can hide.
  bool rows_differ(std::size_t point, std::size_t other) const;

  struct CountedCase {
    std::size_t item;
    double weight;
  };
  const std::vector<CountedCase>& cases_of(std::size_t model) const { return cases_[model]; }
  std::int64_t cases_that_never_ran() const { return cases_that_never_ran_; }
  std::int64_t operands_left_out() const { return operands_left_out_; }

 private:
  void group_cases(bool count_matmul_operands);
  void add_up();
  void choose_base();
  void choose_models();
  const std::optional<SweepTimes>& times(std::size_t draw, std::size_t point,
                                         std::size_t model) const {
    return times_[(draw * grid().point_count() + point) * models_.size() + model];
  }

  const SavedSweep& sweep_;
  std::vector<std::string> models_;
  std::vector<std::vector<CountedCase>> cases_;  // of each model
  std::vector<std::optional<SweepTimes>> times_;
  std::vector<bool> is_step_;
  std::array<std::vector<std::size_t>, all_measures.size()> models_in_;
  std::vector<std::size_t> runs_{0};
  std::optional<std::size_t> base_;
  bool has_steps_ = false;
  std::int64_t cases_that_never_ran_ = 0;
  std::int64_t operands_left_out_ = 0;
};

}  // namespace npusim
