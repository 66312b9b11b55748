// Which cases `explain` sets side by side, and under which options.
#include <algorithm>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "testbench/studies/calls.hpp"

namespace npusim {
namespace {

// The request for B: that for A, changed by each --versus.
Request versus(const Request& a) {
  Request b = a;
  const Words keys = variable_keys();
  for (const std::string& change : a.versus) {
    const std::size_t equals = change.find('=');
    if (equals == std::string::npos) {
      fail("--versus takes KEY=VALUE, such as planner=fused or hbm.gb_per_s=3200, not '{}'",
           change);
    }
    const std::string key = to_lower(trim(change.substr(0, equals)));
    if (std::ranges::count(keys, key) > 0) {
      read_options(b, command::explain, [&](const Option& option) {
        return option.name == option_of({key}).name ? Words{change.substr(equals + 1)} : Words{};
      });
    } else if (closest_name(key, keys)) {
      fail("--versus has no key '{}'{}", key, suggestion(key, keys));
    } else {
      b.settings.push_back(change);
    }
  }
  return b;
}

// A glob need only match in one of the two workloads.
std::vector<Case> chosen_beside(Workload own, const Workload& other, const Words& globs) {
  Words own_globs = globs;
  std::erase_if(own_globs, [&](const std::string& glob) {
    return !has_case(own, glob) && has_case(other, glob);
  });
  select_cases(own, own_globs.empty() ? globs : own_globs);
  return own.cases;
}

}  // namespace

void explain_workload(const Workload& workload, std::optional<Workload> other,
                      const Request& request, const Show<std::span<const Explanation>>& show) {
  const Request request_b = versus(request);
  refuse_shared_paths(request, workload);
  refuse_shared_paths(request_b, other.value_or(Workload()));
  const RunOptions options_a = request.run_options();
  const RunOptions options_b = request_b.run_options();

  std::vector<Case> a = chosen_beside(workload, other.value_or(Workload()), request.cases);
  std::vector<Case> b;
  if (other) {
    b = chosen_beside(std::move(*other), workload, request.cases);
    // A lone case is paired with each of the others.
    if (a.size() == 1) a.resize(b.size(), Case(a.front()));
    if (b.size() == 1) b.resize(a.size(), Case(b.front()));
    if (a.size() != b.size()) {
      fail("cannot pair {} cases with {}; choose some with --case", a.size(), b.size());
    }
  } else if (!request.versus.empty()) {
    b = a;
  } else if (a.size() == 2) {
    b = {a.back()};
    a.pop_back();
  }
  for (const std::string& change : request.versus) {
    for (Case& item : b) item.name += " with " + change;
  }

  Runner runner;
  Progress progress(a.size() + b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::vector<Explanation> sides;
    const auto explain = [&](const Case& item, const RunOptions& options) {
      sides.push_back(explain_case(runner, item, options));
      progress.advance();
    };
    explain(a[i], options_a);
    if (!b.empty()) explain(b[i], options_b);
    show(sides);
  }
}

}  // namespace npusim
