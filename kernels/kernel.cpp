#include "kernels/kernel.hpp"

namespace npusim {

std::string kernel_name(const Op& op) {
  if (const auto* product = std::get_if<op::MatMul>(&op); product && product->bias_relu) {
    return "MatMulBiasRelu";
  }
  if (const auto* both = std::get_if<op::SliceTranspose>(&op); both && both->soft_sync) {
    return "SliceTransposeSoftSync";
  }
  return std::string(op_name(op));
}

const std::vector<Kernel>& stock_kernels() {
  static const std::vector<Kernel> kernels;
  return kernels;
}

}  // namespace npusim
