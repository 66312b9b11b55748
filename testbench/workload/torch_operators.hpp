// What is known of PyTorch's operators by name. A name has no namespace: "add_", not "aten::add_".
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace npusim {

enum class OperatorKind : std::uint8_t {
  reads_nothing,  // makes a view, or looks only at shapes; reshape and its like may call a clone
  fills,          // writes its first argument without reading it
  pointwise,      // a kernel whose result, on a CPU, has the axis order of its operands
  kernel,         // one kernel on the chip, whatever PyTorch calls inside it on a CPU
  wrapper,        // reads its operands, as a rule through other operators
  unknown,
};

struct TorchOperator {
  OperatorKind kind = OperatorKind::unknown;
  std::size_t tensor_arguments = 0;  // at most, so that one more is `out=`; 0 if not known
  bool multiplies_matrices = false;
};

TorchOperator torch_operator(std::string_view name);

}  // namespace npusim
