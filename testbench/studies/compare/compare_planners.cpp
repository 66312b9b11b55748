// Finds the simulations that a comparison needs, and runs each once.
#include <algorithm>
#include <map>

#include "base/error.hpp"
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
  Outcome outcome;
};

// What stands for one planner on one case.
struct Use {
  std::size_t simulation = 0;
  std::optional<Plan> plan;        // its own, if it is known without simulating
  std::vector<std::string> notes;  // that go with it
};

class Schedule {
 public:
  explicit Schedule(const CompareOptions& options) : options_(options) {}

  // One use for each planner.
  std::vector<Use> add(const Case& item) {
    const CopyRequest* request = item.request();
    if (item.sequence() != nullptr) return add_distinct(item);
    if (request == nullptr) return std::vector(options_.planners.size(), Use{simulate(item, 0)});
    auto& similar = known_[{request->src.view.shape, request->src.view.strides}];
    for (const auto& [other, uses] : similar) {
      if (same_work(item, *other, options_for(0))) return uses;
    }
    return similar.emplace_back(&item, add_distinct(item)).second;
  }

  void run(const BatchOptions& batch) {
    const auto job_at = [&](std::size_t index) {
      return Job{*simulations_[index].item, options_for(simulations_[index].planner)};
    };
    run_batch(simulations_.size(), job_at, batch, [&](std::size_t index, const Result& result) {
      simulations_[index].outcome = outcome_of(*simulations_[index].item, result, options_.run);
    });
  }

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

 private:
  RunOptions options_for(std::size_t planner) const {
    RunOptions options = options_.run;
    options.planner = options_.planners[planner];
    return options;
  }

  std::size_t simulate(const Case& item, std::size_t planner) {
    simulations_.push_back({&item, planner});
    return simulations_.size() - 1;
  }

  Use planned_use(const Case& item, std::size_t planner) const {
    // A sequence's plan leaves out where each copy starts, so equal ones may still differ.
    if (is_search_planner(options_.planners[planner]) || item.sequence() != nullptr) return {};
    const Result planned = plan_case(item, options_for(planner));
    return planned.ok() ? Use{.plan = planned.plan, .notes = planned.notes} : Use{};
  }

  std::vector<Use> add_distinct(const Case& item) {
    std::vector<Use> uses;
    for (std::size_t planner = 0; planner < options_.planners.size(); ++planner) {
      Use use = planned_use(item, planner);
      const auto twin = std::ranges::find_if(uses, [&](const Use& other) {
        return use.plan && other.plan && use.plan->base == other.plan->base &&
               use.plan->steps == other.plan->steps;
      });
      use.simulation = twin != uses.end() ? twin->simulation : simulate(item, planner);
      uses.push_back(std::move(use));
    }
    return uses;
  }

  const CompareOptions& options_;
  std::vector<Simulation> simulations_;
  std::map<std::pair<Dims, Dims>, std::vector<std::pair<const Case*, std::vector<Use>>>> known_;
};

}  // namespace

Comparison compare_planners(const Workload& workload, CompareOptions options,
                            const BatchOptions& batch) {
  if (options.planners.empty()) options.planners = planners_unasked(workload);
  validate_planners(options);
  std::vector<ComparedView> views;
  for (const Case& item : workload.cases) {
    const bool operand = item.matmul_operand && item.bad() == nullptr;
    const bool skipped = options.counted_only && operand && !options.matmul_operands;
    if (!skipped) views.push_back({item});
  }
  Schedule schedule(options);
  std::vector<std::vector<Use>> uses;
  uses.reserve(views.size());
  for (const ComparedView& view : views) uses.push_back(schedule.add(view.item));
  schedule.run(batch);

  for (std::size_t index = 0; index < views.size(); ++index) {
    ComparedView& view = views[index];
    for (const Use& use : uses[index]) {
      view.outcomes.push_back(schedule.outcome(view.item, view.outcomes.size(), use));
    }
  }
  Comparison comparison = tally(workload.name, options, std::move(views));
  comparison.skipped_operands = std::ssize(workload.cases) - std::ssize(comparison.views);
  return comparison;
}

}  // namespace npusim
