#include "testbench/workload/expression/view_expression.hpp"

#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  const ViewedTensor viewed = evaluate_expression(input);
  for (const TensorLayout& layout : {viewed.layout, viewed.request().src}) {
    if (element_count(layout.view.shape) == 0) continue;
    const auto [first, last] = reach(layout.view);
    require(first >= 0 && last < layout.storage_elements, "the view lies in its storage");
  }
}
