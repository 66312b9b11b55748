// How the order of several times fares over the draws of the uncertain constants.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/value_range.hpp"

namespace npusim {

// Times that differ by less than this share are tied.
inline constexpr double tie_margin = 0.005;

constexpr bool clearly_less(double a, double b) { return a < b && (1 + tie_margin) * a <= b; }

// The entrants are planners, points or keys. The least score is the best.
struct Contest {
  using Scores = std::vector<double>;  // one for each entrant

  Scores nominal;
  std::vector<Scores> draws;

  // Over the nominal run and the draws.
  ValueRange range(std::size_t entrant) const;

  // These count draws.
  std::int64_t wins(std::size_t entrant, std::size_t other) const;
  std::int64_t leads(std::size_t entrant) const;        // it beats all others
  std::int64_t shares_lead(std::size_t entrant) const;  // it does not, but none beats it
  // Each entrant beats all of later places. Empty if there is only one place.
  std::optional<std::int64_t> ranking_holds() const;

  // The nominal ranking, the best first. An entrant shares the place of any that it is tied with.
  std::vector<std::vector<std::size_t>> places() const;
  // "a = b, then c; that holds in 7 of 8 draws".
  std::string ranking_text(const std::vector<std::string>& names) const;
  // "7 of 8 draws".
  std::string of_draws(std::int64_t count) const;
};

// "1.20x to 1.31x", or one of them if both read the same.
std::string range_text(const ValueRange& range, const auto& spell) {
  const std::string least = spell(range.least);
  const std::string most = spell(range.most);
  return least == most ? least : least + " to " + most;
}

// What goes with all ranges and rankings.
std::string draws_caveat();

}  // namespace npusim
