#include "testbench/workload/view_methods.hpp"

#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const TensorLayout layout = parse_view_expression(input);
  if (element_count(layout.view.shape) == 0) return;
  const auto [first, last] = reach(layout.view);
  require(first >= 0 && last < layout.storage_elements, "the view lies in its storage");
}
