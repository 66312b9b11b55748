// The kernels that ship, one from each folder.
#pragma once

#include "kernels/kernel.hpp"

namespace npusim::kernels {

Kernel as_strided_kernel();
Kernel atomic_clean_kernel();
Kernel broadcast_to_kernel();
Kernel cast_kernel();
Kernel fused_copy_kernel();
Kernel mat_mul_kernel();
Kernel mat_mul_bias_relu_kernel();
Kernel reduce_sum_kernel();
Kernel slice_kernel();
Kernel slice_transpose_kernel();
Kernel slice_transpose_soft_sync_kernel();
Kernel strided_slice_kernel();
Kernel tensor_move_kernel();
Kernel trans_data_kernel();
Kernel transpose_kernel();
Kernel view_copy_kernel();

}  // namespace npusim::kernels
