#include "testbench/report/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace npusim {
namespace {

// How many entrants this one does not beat, itself among them.
std::int64_t unbeaten_by(std::size_t entrant, const Contest::Scores& scores) {
  return std::ranges::count_if(scores,
                               [&](double other) { return !clearly_less(scores[entrant], other); });
}

}  // namespace

ValueRange Contest::range(std::size_t entrant) const {
  ValueRange found{nominal[entrant], nominal[entrant]};
  for (const Scores& scores : draws) found.include(scores[entrant]);
  return found;
}

std::int64_t Contest::wins(std::size_t entrant, std::size_t other) const {
  return std::ranges::count_if(
      draws, [&](const Scores& scores) { return clearly_less(scores[entrant], scores[other]); });
}

std::int64_t Contest::leads(std::size_t entrant) const {
  return std::ranges::count_if(
      draws, [&](const Scores& scores) { return unbeaten_by(entrant, scores) == 1; });
}

std::int64_t Contest::shares_lead(std::size_t entrant) const {
  return std::ranges::count_if(draws, [&](const Scores& scores) {
    return unbeaten_by(entrant, scores) > 1 &&
           !clearly_less(std::ranges::min(scores), scores[entrant]);
  });
}

std::vector<std::vector<std::size_t>> Contest::places() const {
  std::vector<std::size_t> order(nominal.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t entrant) { return nominal[entrant]; });
  std::vector<std::vector<std::size_t>> found;
  for (const std::size_t entrant : order) {
    if (found.empty() || clearly_less(nominal[found.back().back()], nominal[entrant])) {
      found.emplace_back();
    }
    found.back().push_back(entrant);
  }
  return found;
}

std::optional<std::int64_t> Contest::ranking_holds() const {
  const auto ranking = places();
  if (ranking.size() < 2) return std::nullopt;
  return std::ranges::count_if(draws, [&](const Scores& scores) {
    const auto score = [&](std::size_t entrant) { return scores[entrant]; };
    const auto overlap = [&](const auto& ahead, const auto& behind) {
      return !clearly_less(score(std::ranges::max(ahead, {}, score)),
                           score(std::ranges::min(behind, {}, score)));
    };
    return std::ranges::adjacent_find(ranking, overlap) == ranking.end();
  });
}

std::string Contest::ranking_text(const std::vector<std::string>& names) const {
  std::string text;
  for (const auto& place : places()) {
    for (const std::size_t entrant : place) {
      if (!text.empty()) text += entrant == place.front() ? ", then " : " = ";
      text += names[entrant];
    }
  }
  const std::optional<std::int64_t> holds = ranking_holds();
  return text + (holds ? "; that holds in " + of_draws(*holds) : ", so there is no ranking");
}

std::string Contest::of_draws(std::int64_t count) const {
  return fmt::format("{} of {}", count, counted(std::ssize(draws), "draw"));
}

std::string draws_caveat() {
  return fmt::format(
      "Ranges cover the uncertain constants, not errors in the model's mechanisms. A difference "
      "under {}% is a tie.",
      100 * tie_margin);
}

}  // namespace npusim
