// The plans that a search tries for a request.
#include <algorithm>

#include "host_rt/planners/stock.hpp"
#include "kernels/fused/fused_copy/fused_copy.hpp"
#include "testbench/run/search.hpp"

namespace npusim {
namespace {

class CandidateList {
 public:
  CandidateList(const CopyRequest& request, const Chip& chip) : request_(request), chip_(chip) {}

  void add(Candidate candidate) {
    const auto same = [&](const Candidate& known) {
      return known.plan.base == candidate.plan.base && known.plan.steps == candidate.plan.steps;
    };
    if (std::ranges::none_of(list_, same)) list_.push_back(std::move(candidate));
  }

  void add(const Planner& planner, bool never_pruned = false) {
    add({make_plan(planner, request_, chip_), planner.name, never_pruned});
  }

  void add_stock_plans() {
    add(find_planner("cann"), true);
    add(find_planner("tuned"), true);
    for (const Plan& plan : tuned_alternatives(request_, chip_)) {
      add({.name = "another plan that tuned weighs",
           .plan = [&](const CopyRequest&, const Chip&) { return plan; }});
    }
    for (const char* name : {"as-strided", "cann-no-white-list", "cann-no-64-rule",
                             "cann-no-bool-detour", "cann-merge-axes"}) {
      add(find_planner(name));
    }
  }

  // Retunes one step at a time.
  void add_tunings_of(const Plan& plan) {
    for (std::size_t i = 0; i < plan.steps.size(); ++i) {
      const auto* copy = std::get_if<op::FusedCopy>(&plan.steps[i].op);
      if (copy == nullptr) continue;
      for (const op::FusedTuning& tuning : fused_tunings(*copy, plan.steps[i].dtype, chip_)) {
        Plan tuned = plan;
        std::get<op::FusedCopy>(tuned.steps[i].op).tuning = tuning;
        add({tuned, "FusedCopy, retuned"});
      }
    }
  }

  std::vector<Candidate> take() { return std::move(list_); }

 private:
  const CopyRequest& request_;
  const Chip& chip_;
  std::vector<Candidate> list_;
};

}  // namespace

std::vector<Candidate> stock_candidates(const CopyRequest& request, const Chip& chip) {
  CandidateList list(request, chip);
  list.add_stock_plans();
  return list.take();
}

std::vector<Candidate> all_candidates(const CopyRequest& request, const Chip& chip) {
  CandidateList list(request, chip);
  list.add(find_planner("fused"), true);
  const Planner always_fused{.name = "FusedCopy", .plan = plan_fused_copy};
  list.add(always_fused);
  list.add_tunings_of(make_plan(always_fused, request, chip));
  list.add_stock_plans();
  return list.take();
}

}  // namespace npusim
