#include "testbench/run/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "testbench/run/lower_bound.hpp"
#include "testbench/run/runner.hpp"

namespace npusim {
namespace {

struct Search {
  std::string_view name;
  std::string_view description;
  std::vector<Candidate> (*candidates)(const CopyRequest&, const Chip&);
};

constexpr std::array searches{
    Search{"best-stock", "the fastest plan of stock kernels, found by simulating candidates",
           stock_candidates},
    Search{"best", "the fastest of those and of FusedCopy's tilings", all_candidates},
};

const Search* find_search(std::string_view name) {
  const auto* found = std::ranges::find(searches, name, &Search::name);
  return found == searches.end() ? nullptr : found;
}

Result simulate(const Case& item, const RunOptions& options, const Plan& plan) {
  static std::mutex mutex;
  // Never destroyed: at exit the simulation kernel may be gone before it.
  static Runner& runner = *new Runner;
  const std::scoped_lock lock(mutex);
  return runner.run(item, options, {.plan = &plan});
}

Plan fastest_plan(const Search& search, CopyRequest request, const Chip& chip,
                  const Conditions& conditions) {
  std::vector<Candidate> candidates = search.candidates(request, chip);
  const auto floor = [&](const Candidate& candidate) {
    return plan_floor(candidate.plan, chip, conditions).cycles();
  };
  std::ranges::stable_sort(candidates, {}, floor);
  if (candidates.front().plan.steps.empty()) return candidates.front().plan;

  request.aliasing = Aliasing::separate;
  const Case item{.name = "candidate", .job = request};
  RunOptions options{.chip = chip, .device = {.timing_only = true}};
  for_each_condition([](const Condition&, auto& given, const auto& value) { given = value; },
                     options, conditions);
  // If none runs, the run that follows reports why.
  const Candidate* best = &candidates.front();
  std::int64_t faults = 0;
  Cycles best_cycles = std::numeric_limits<Cycles>::max();
  for (Progress progress(candidates.size()); progress.done() < candidates.size();
       progress.advance()) {
    const Candidate& candidate = candidates[progress.done()];
    if (!candidate.never_pruned && floor(candidate) >= static_cast<double>(best_cycles)) continue;
    const Result result = simulate(item, options, candidate.plan);
    // Passing over it would make the choice depend on the host.
    if (result.host_failed) fail(ErrorCode::bad_alloc, "{}", result.error);
    if (result.status == Status::fault) {
      ++faults;
      log_warning(fmt::format("{} skips a candidate ({}): {}", search.name, candidate.origin,
                              result.error));
    }
    if (result.ok() && result.cycles < best_cycles) {
      best = &candidate;
      best_cycles = result.cycles;
    }
  }
  Plan plan = best->plan;
  plan.rule = fmt::format("fastest of {}: {}", candidates.size(), best->origin);
  if (faults > 0) plan.rule += fmt::format("; {} of the others faulted", faults);
  return plan;
}

Planner search_planner(const Search& search, const Conditions& conditions) {
  return {std::string(search.name), std::string(search.description),
          [&search, conditions](const CopyRequest& request, const Chip& chip) {
            return fastest_plan(search, request, chip, conditions);
          }};
}

}  // namespace

void register_search_planners() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const Search& search : searches) register_planner(search_planner(search, {}));
  });
}

bool is_search_planner(std::string_view name) { return find_search(name) != nullptr; }

Planner planner_for(const Conditions& conditions) {
  register_search_planners();
  const Search* search = find_search(conditions.planner);
  return search != nullptr ? search_planner(*search, conditions) : find_planner(conditions.planner);
}

}  // namespace npusim
