// Declares an operator that normalises floats over some of their axes, such as a softmax.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/lib/vector/formula_tiling.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {

struct RowOperator {
  std::string name;
  std::size_t inputs = 1;  // the first has the result's shape
  Formula formula = nullptr;
  // The axes of the first input that it reduces. Throws for operands that make no sense.
  std::function<AxisSet(const op::Named&)> axes;
  std::vector<OpParameter> parameters;
  std::string number;  // the attribute that is the formula's number, if any
  UncertainCount code_bytes = unstated_code_bytes;
  UncertainCount setup_operations = 0;
  std::vector<Coverage> evidence;
};

Operator declare_row_operator(const RowOperator& row);

}  // namespace npusim::kernels
