#include "testbench/studies/validate/minimise.hpp"

#include <nlopt.h>

#include <memory>

#include "base/error.hpp"

namespace npusim {

std::vector<double> minimise(const std::function<double(std::span<const double>)>& function,
                             std::vector<double> start, const std::vector<double>& lower,
                             const std::vector<double>& upper) {
  auto objective = function;
  const nlopt_func call = [](unsigned size, const double* x, double* /*gradient*/, void* data) {
    return (*static_cast<decltype(objective)*>(data))(std::span(x, size));
  };
  // BOBYQA follows long valleys quickly; Subplex then gets past the kinks where it stops.
  for (const nlopt_algorithm algorithm : {NLOPT_LN_BOBYQA, NLOPT_LN_SBPLX}) {
    if (algorithm == NLOPT_LN_BOBYQA && start.size() < 2) continue;
    const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
        nlopt_create(algorithm, start.size()), nlopt_destroy);
    nlopt_set_min_objective(optimiser.get(), call, &objective);
    nlopt_set_lower_bounds(optimiser.get(), lower.data());
    nlopt_set_upper_bounds(optimiser.get(), upper.data());
    nlopt_set_xtol_abs1(optimiser.get(), 1e-3);
    nlopt_set_maxeval(optimiser.get(), 400 * static_cast<int>(start.size()));
    double least = 0;
    const nlopt_result status = nlopt_optimize(optimiser.get(), start.data(), &least);
    if (status < 0 && status != NLOPT_ROUNDOFF_LIMITED) {
      fail(ErrorCode::internal, "the optimiser failed: {}", nlopt_result_to_string(status));
    }
  }
  return start;
}

}  // namespace npusim
