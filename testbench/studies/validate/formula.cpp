// The baseline that a simulator must beat: a launch cost plus bytes over bandwidth.
#include <algorithm>
#include <cmath>
#include <map>

#include "testbench/studies/validate/fit.hpp"
#include "testbench/studies/validate/minimise.hpp"

namespace npusim {
namespace {

using Rows = std::vector<ValidatedRow*>;

constexpr std::size_t least_rows = 8;

// Its constants are logarithms: the two shares of bandwidth, then each kernel's launch cost.
class Formula {
 public:
  explicit Formula(const Rows& rows) : rows_(rows) {
    for (const ValidatedRow* row : rows) launch_of_.emplace(row->kernel, 2 + launch_of_.size());
    const auto loss = [&](std::span<const double> logs) {
      std::vector<Trial> trials;
      trials.reserve(rows.size());
      for (const ValidatedRow* row : rows) trials.push_back(row->trial(at(*row, logs)));
      return fit_loss(trials);
    };
    // Choosing the nearer state gives the loss several minima, so try several starts.
    const std::size_t size = 2 + launch_of_.size();
    for (const double share : {-0.3, -1.5}) {
      for (const double percent : {0, 25, 50}) {
        std::vector<double> start(size, share);
        for (const auto& [kernel, index] : launch_of_)
          start[index] = log_time(rows, kernel, percent);
        std::vector<double> logs =
            minimise(loss, start, std::vector(size, -bound), std::vector(size, bound));
        if (logs_.empty() || loss(logs) < loss(logs_)) logs_ = std::move(logs);
      }
    }
  }

  Prediction predict(const ValidatedRow& row) const { return at(row, logs_); }

  Parts predict_parts(const ValidatedRow& row) const {
    Parts parts;
    if (const std::vector<double> blocks = recorded(row, "blocks", false); !blocks.empty()) {
      parts["blocks"] = std::ranges::max(
          blocks, {}, [&](double each) { return std::ranges::count(blocks, each); });
    }
    const double us = row.trial(predict(row)).nearer_us();
    for (const std::string_view key : pipe_keys) {
      const std::vector<double> shares = recorded(row, key, true);
      parts[std::string(key)] = shares.empty() ? 0 : us * percentile(shares, 50);
    }
    return parts;
  }

 private:
  static constexpr double bound = 6;

  static double log_time(const Rows& rows, const std::string& kernel, double percent) {
    std::vector<double> times;
    for (const ValidatedRow* row : rows) {
      if (row->kernel == kernel) times.push_back(row->measured_us);
    }
    return std::clamp(std::log(percentile(times, percent)), -bound, bound);
  }

  // What the fitted rows of the same kernel hold under the key.
  std::vector<double> recorded(const ValidatedRow& like, std::string_view key,
                               bool as_share) const {
    std::vector<double> values;
    for (const ValidatedRow* row : rows_) {
      const Parts& measured = row->item.measured.values;
      const auto found = measured.find(std::string(key));
      if (row->kernel != like.kernel || found == measured.end()) continue;
      values.push_back(found->second / (as_share ? row->measured_us : 1));
    }
    return values;
  }

  // A kernel that the fit never saw gets the least launch cost.
  Prediction at(const ValidatedRow& row, std::span<const double> logs) const {
    const auto own = launch_of_.find(row.kernel);
    const double launch_us =
        std::exp(own != launch_of_.end() ? logs[own->second] : std::ranges::min(logs.subspan(2)));
    const auto time_us = [&](double gb_per_s, double log_share) {
      return launch_us +
             static_cast<double>(row.moved_bytes) / (gb_per_s * 1e3 * std::exp(log_share));
    };
    return {time_us(row.chip.hbm_gb_per_s, logs[0]), time_us(row.chip.l2_gb_per_s, logs[1])};
  }

  const Rows& rows_;
  std::map<std::string, std::size_t> launch_of_;
  std::vector<double> logs_;
};

}  // namespace

void fit_formula(const Rows& rows) {
  if (rows.size() < least_rows) return;
  const Formula on_all(rows);
  for (ValidatedRow* row : rows) {
    row->formula = on_all.predict(*row);
    row->formula_parts = on_all.predict_parts(*row);
  }

  for (const auto& [training, held_out] : make_folds(rows)) {
    const Formula formula(training);
    for (ValidatedRow* row : held_out) {
      row->formula_held_out = formula.predict(*row);
      row->formula_held_out_parts = formula.predict_parts(*row);
    }
  }
}

}  // namespace npusim
