// The plans that a search tries for a request.
#include <algorithm>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"
#include "kernels/fused/fused_copy/fused_copy.hpp"
#include "testbench/run/search.hpp"

namespace npusim {
namespace {

constexpr CannRules no_quirks{.white_list = false, .rule_64 = false, .bool_detour = false};

// The same copy with its axes merged, in the order of the destination.
CopyRequest simplified(CopyRequest request) {
  if (!request.dst) {
    request.src.view = merged_axes(request.src.view);
    return request;
  }
  View& dst = request.dst->view;
  const ViewPair copy = simplified_copy({broadcast_view(request.src.view, dst.shape), dst});
  request.src.view = copy.src;
  dst = copy.dst;
  return request;
}

Plan plan_simplified(const CopyRequest& request, const Chip& chip) {
  return cann_planner("", "", no_quirks).plan(simplified(request), chip);
}

// Packs the source's distinct elements with their axes in the given order, then goes on from there.
Plan plan_packed_first(const CopyRequest& request, const Dims& order, const Chip& chip) {
  const View& src = request.src.view;
  const View distinct = merged_axes(kept_axes(reordered(src, order)));
  CopyRequest rest = request;
  rest.src.view = packed_view(src, order);
  rest.src.storage_elements = element_count(distinct.shape);
  rest.aliasing = Aliasing::separate;
  Plan plan = plan_simplified(rest, chip);
  plan.base = src.offset;
  plan.steps.insert(plan.steps.begin(),
                    {op::AsStrided{distinct.shape, distinct.strides}, request.src.dtype});
  return plan;
}

Plan plan_packed_in_storage_order(const CopyRequest& request, const Chip& chip) {
  return plan_packed_first(request, falling_stride_order(request.src.view), chip);
}

Plan plan_packed_in_view_order(const CopyRequest& request, const Chip& chip) {
  return plan_packed_first(request, falling_stride_order(dense_view(request.src.view.shape)), chip);
}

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
    for (const char* name : {"as-strided", "cann-no-white-list", "cann-no-64-rule",
                             "cann-no-bool-detour", "cann-merge-axes"}) {
      add(find_planner(name));
    }
    add({.name = "cann with merged axes and no quirks", .plan = plan_simplified});
    const View& src = request_.src.view;
    if (is_dense_in_some_order(kept_axes(src))) return;
    add({.name = "packed in storage order first", .plan = plan_packed_in_storage_order});
    add({.name = "packed before broadcasting", .plan = plan_packed_in_view_order});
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
