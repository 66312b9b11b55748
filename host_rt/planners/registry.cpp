// The planners that can be selected by name.
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "host_rt/planners/planner.hpp"
#include "host_rt/planners/stock.hpp"

namespace npusim {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Planner> planners{
      cann_planner("cann", "the vendor's optimizer, quirks included", {}),
      {"as-strided", "no optimizer: one AsStrided, or one ViewCopy into a view", plan_as_strided},
      {"tuned", "the vendor's kernels, chosen by an estimate of their times", plan_tuned},
      {"fused", "merges axes, then copies in one pass of the FusedCopy kernel", plan_fused},
      cann_planner("cann-no-white-list", "cann without its white list", {.white_list = false}),
      cann_planner("cann-no-64-rule", "cann without its 64-element rule", {.rule_64 = false}),
      cann_planner("cann-no-bool-detour", "cann, but bool is broadcast without a cast to int32",
                   {.bool_detour = false}),
      cann_planner("cann-merge-axes", "cann, after merging adjacent axes", {.merge_axes = true}),
  };
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

void register_planner(Planner planner) {
  if (planner.name.empty() || !planner.plan) fail("a planner needs a name and a plan function");
  const std::scoped_lock lock(registry().mutex);
  std::vector<Planner>& planners = registry().planners;
  const auto known = std::ranges::find(planners, planner.name, &Planner::name);
  (known == planners.end() ? planners.emplace_back() : *known) = std::move(planner);
}

Planner find_planner(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::string> names;
  for (const Planner& planner : registry().planners) {
    if (planner.name == name) return planner;
    names.push_back(planner.name);
  }
  const std::string hint = suggestion(name, names);
  fail("unknown planner '{}'{}", name,
       hint.empty() ? fmt::format("; the planners are {}", fmt::join(names, ", ")) : hint);
}

std::vector<Planner> all_planners() {
  const std::scoped_lock lock(registry().mutex);
  return registry().planners;
}

}  // namespace npusim
