// npusim with one more planner. It widens cann's 64-element rule: any view with long rows that
// would take several kernels takes one AsStrided.
#include "host_rt/planners/planner.hpp"
#include "testbench/cli/command_line.hpp"

namespace {

constexpr std::int64_t long_row_bytes = 128;

npusim::Plan plan_long_rows(const npusim::CopyRequest& request, const npusim::Chip& chip) {
  npusim::Plan plan = npusim::find_planner("cann").plan(request, chip);
  if (request.dst || plan.steps.size() < 2) return plan;

  const npusim::View& view = request.src.view;
  const std::int64_t row_bytes = view.shape.back() * npusim::element_bytes(request.src.dtype);
  if (view.strides.back() != 1 || row_bytes < long_row_bytes) return plan;
  return {.base = view.offset,
          .steps = {{npusim::op::AsStrided{view.shape, view.strides}, request.src.dtype}},
          .rule = "long rows"};
}

}  // namespace

int main(int argc, char** argv) {
  npusim::register_planner({"long-rows", "cann, but one pass for long rows", plan_long_rows});
  return npusim::run_command_line(argc, argv);
}
