// Finds the simulations that a comparison needs, and runs each once.
#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "testbench/run/runner.hpp"
#include "testbench/run/search.hpp"
#include "testbench/studies/compare/comparison.hpp"

namespace npusim {
namespace {

std::vector<std::string> planners_unasked(const Workload& workload) {
  std::vector<std::string> names(default_planners.begin(), default_planners.end());
  for (const Case& item : workload.cases) {
    const bool named = item.bad() == nullptr && !item.planner.empty();
    if (named && std::ranges::count(names, item.planner) == 0) names.push_back(item.planner);
  }
  return names;
}

void validate_planners(const CompareOptions& options) {
  for (const std::string& name : options.planners) {
    planner_for({.planner = name});
    if (std::ranges::count(options.planners, name) > 1) fail("planner '{}' is named twice", name);
  }
}

bool same_work(const Case& a, const Case& b, const RunOptions& options) {
  return a.job == b.job && a.chip == b.chip && a.data_path == b.data_path &&
         a.expect_path == b.expect_path && a.storage_defaulted == b.storage_defaulted &&
         conditions_for(a, options) == conditions_for(b, options);
}

struct Simulation {
  const Case* item;
  std::size_t planner;
  std::int64_t draw;
  Outcome outcome;
};

// What stands for one planner on one case.
struct Use {
  std::size_t simulation = 0;
  std::optional<Plan> plan;        // its own, if it is known without simulating
  std::vector<std::string> notes;  // that go with it
};

// Those of a long sequence would fill the memory, over many draws.
void forget_steps(Outcome& outcome) {
  outcome.plan = {};
  outcome.kernels = std::vector<KernelRow>();
  std::string().swap(outcome.steps);
  std::string().swap(outcome.whole_plan);
}

class Schedule {
 public:
  explicit Schedule(const CompareOptions& options) : options_(options) {}

  // One use for each planner.
  std::vector<Use> add(const Case& item, std::int64_t draw) {
    const CopyRequest* request = item.request();
    if (item.sequence() != nullptr) return add_distinct(item, draw);
    if (request == nullptr)
      return std::vector(options_.planners.size(), Use{simulate(item, 0, draw)});
    auto& similar = known_[{draw, request->src.view.shape, request->src.view.strides}];
    for (const auto& [other, uses] : similar) {
      if (same_work(item, *other, options_for(0, draw))) return uses;
    }
    return similar.emplace_back(&item, add_distinct(item, draw)).second;
  }

  void run(const BatchOptions& batch) {
    const auto job_at = [&](std::size_t index) {
      const Simulation& simulation = simulations_[index];
      return Job{*simulation.item, options_for(simulation.planner, simulation.draw)};
    };
    run_batch(simulations_.size(), job_at, batch, [&](std::size_t index, const Result& result) {
      auto& [item, planner, draw, outcome] = simulations_[index];
      outcome = outcome_of(*item, result, options_for(planner, draw));
      if (draw > 0 && item->sequence() != nullptr) forget_steps(outcome);
    });
  }

  std::vector<Outcome> outcomes(const Case& item, const std::vector<Use>& uses) const {
    std::vector<Outcome> found;
    for (const Use& use : uses) found.push_back(outcome(item, found.size(), use));
    return found;
  }

 private:
  Outcome outcome(const Case& item, std::size_t planner, const Use& use) const {
    const Simulation& simulation = simulations_[use.simulation];
    Outcome found = simulation.outcome;
    found.name = item.name;
    found.line = item.from.line;
    found.module = item.from.module;
    if (item.sequence() == nullptr) {
      for (KernelRow& kernel : found.kernels) kernel.from = item.from;
    }
    found.count = item.count;
    found.conditions.planner = options_.planners[planner];
    if (use.plan) {
      found.plan = *use.plan;
      found.notes = use.notes;
    }
    if (found.status != Status::ok && found.error.starts_with(simulation.item->origin)) {
      found.error.replace(0, simulation.item->origin.size(), item.origin);
    }
    return found;
  }

  RunOptions options_for(std::size_t planner, std::int64_t draw) const {
    RunOptions options = options_.run;
    options.planner = options_.planners[planner];
    options.draw = draw;
    return options;
  }

  std::size_t simulate(const Case& item, std::size_t planner, std::int64_t draw) {
    simulations_.push_back({&item, planner, draw});
    return simulations_.size() - 1;
  }

  Use planned_use(const Case& item, std::size_t planner, std::int64_t draw) const {
    // A sequence's plan leaves out where each copy starts, so equal ones may still differ.
    if (is_search_planner(options_.planners[planner]) || item.sequence() != nullptr) return {};
    const Result planned = plan_case(item, options_for(planner, draw));
    return planned.ok() ? Use{.plan = planned.plan, .notes = planned.notes} : Use{};
  }

  std::vector<Use> add_distinct(const Case& item, std::int64_t draw) {
    std::vector<Use> uses;
    for (std::size_t planner = 0; planner < options_.planners.size(); ++planner) {
      Use use = planned_use(item, planner, draw);
      const auto twin = std::ranges::find_if(uses, [&](const Use& other) {
        return use.plan && other.plan && use.plan->base == other.plan->base &&
               use.plan->steps == other.plan->steps;
      });
      use.simulation = twin != uses.end() ? twin->simulation : simulate(item, planner, draw);
      uses.push_back(std::move(use));
    }
    return uses;
  }

  const CompareOptions& options_;
  std::vector<Simulation> simulations_;
  // By draw, shape and strides.
  std::map<std::tuple<std::int64_t, Dims, Dims>,
           std::vector<std::pair<const Case*, std::vector<Use>>>>
      known_;
};

}  // namespace

Comparison compare_planners(const Workload& workload, CompareOptions options,
                            const BatchOptions& batch) {
  if (options.planners.empty()) options.planners = planners_unasked(workload);
  validate_planners(options);
  std::vector<ComparedView> views;
  for (const Case& item : workload.cases) {
    const bool skipped = options.counted_only && item.bad() == nullptr && !options.counts(item);
    if (!skipped) views.push_back({item});
  }
  Schedule schedule(options);
  std::vector<std::vector<std::vector<Use>>> uses(views.size());  // by view, then draw
  for (std::int64_t draw = 0; draw <= options.draws; ++draw) {
    pulse();
    for (std::size_t index = 0; index < views.size(); ++index) {
      const Case& item = views[index].item;
      if (draw == 0 || options.counts(item)) uses[index].push_back(schedule.add(item, draw));
    }
  }
  schedule.run(batch);

  for (std::size_t index = 0; index < views.size(); ++index) {
    ComparedView& view = views[index];
    view.outcomes = schedule.outcomes(view.item, uses[index].front());
    for (std::size_t draw = 1; draw < uses[index].size(); ++draw) {
      view.draws.push_back(schedule.outcomes(view.item, uses[index][draw]));
    }
  }
  Comparison comparison = tally(workload.name, options, std::move(views));
  comparison.skipped_operands = std::ssize(workload.cases) - std::ssize(comparison.views);
  return comparison;
}

}  // namespace npusim
