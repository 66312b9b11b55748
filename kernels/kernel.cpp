#include "kernels/kernel.hpp"

#include "kernels/stock.hpp"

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
  using namespace kernels;
  static const std::vector<Kernel> all{
      as_strided_kernel(),        atomic_clean_kernel(),
      broadcast_to_kernel(),      cast_kernel(),
      fused_copy_kernel(),        slice_kernel(),
      strided_slice_kernel(),     tensor_move_kernel(),
      trans_data_kernel(),        transpose_kernel(),
      view_copy_kernel(),         mat_mul_kernel(),
      mat_mul_bias_relu_kernel(), reduce_sum_kernel(),
      slice_transpose_kernel(),   slice_transpose_soft_sync_kernel(),
  };
  return all;
}

}  // namespace npusim
