#include "testbench/studies/validate/parts.hpp"

#include <algorithm>
#include <cmath>

#include "testbench/studies/validate/score.hpp"

namespace npusim {
namespace {

double part_of(const Parts& parts, std::string_view key) {
  const auto found = parts.find(std::string(key));
  return found == parts.end() ? 0 : found->second;
}

std::string_view busiest_pipe(const Parts& parts) {
  return std::ranges::max(pipe_keys, {}, [&](std::string_view key) { return part_of(parts, key); });
}

std::optional<double> percent_true(const std::vector<bool>& flags) {
  if (flags.empty()) return std::nullopt;
  return 100.0 * static_cast<double>(std::ranges::count(flags, true)) /
         static_cast<double>(flags.size());
}

}  // namespace

PartsScore score_parts(const std::vector<PartsTrial>& trials) {
  PartsScore score;
  std::vector<bool> same_blocks;
  std::vector<bool> same_busiest;
  std::array<std::vector<double>, pipe_keys.size()> errors;
  for (const PartsTrial& trial : trials) {
    const Parts& measured = trial.measured;
    const auto recorded = [&](std::string_view key) { return measured.contains(std::string(key)); };
    if (recorded("blocks") || std::ranges::any_of(pipe_keys, recorded)) ++score.rows;
    if (recorded("blocks")) {
      same_blocks.push_back(part_of(trial.predicted, "blocks") == measured.at("blocks"));
    }
    if (std::ranges::all_of(pipe_keys, recorded)) {
      same_busiest.push_back(busiest_pipe(trial.predicted) == busiest_pipe(measured));
    }
    for (std::size_t i = 0; i < pipe_keys.size(); ++i) {
      const double us = part_of(measured, pipe_keys[i]);
      if (us <= 0) continue;
      errors[i].push_back(100 * std::abs(part_of(trial.predicted, pipe_keys[i]) / us - 1));
    }
  }
  score.same_blocks = percent_true(same_blocks);
  score.same_busiest_pipe = percent_true(same_busiest);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (!errors[i].empty()) score.median_errors[i] = percentile(errors[i], 50);
  }
  return score;
}

}  // namespace npusim
