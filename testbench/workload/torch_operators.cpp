#include "testbench/workload/torch_operators.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace npusim {
namespace {

std::map<std::string_view, TorchOperator> list_torch_operators() {
  using enum OperatorKind;
  std::map<std::string_view, TorchOperator> table;
  const auto add = [&](TorchOperator traits, std::string_view names) {
    for (const auto name : std::views::split(names, ' ')) {
      table.emplace(std::string_view(name.begin(), name.end()), traits);
    }
  };
  add({reads_nothing},
      "_conj _has_compatible_shallow_copy_type _neg_view _reshape_alias _unsafe_view adjoint alias "
      "as_strided atleast_1d atleast_2d atleast_3d broadcast_tensors broadcast_to chunk conj "
      "contiguous detach diagonal dropout dsplit expand expand_as flatten hsplit imag item "
      "lift_fresh mH mT matrix_H meshgrid moveaxis movedim narrow numpy_T permute ravel real "
      "record_stream reshape reshape_as resize resize_as resolve_conj resolve_neg result_type "
      "select set size slice split split_with_sizes squeeze stride swapaxes swapdims t "
      "tensor_split to transpose type_as unbind unflatten unfold unsafe_chunk unsafe_split "
      "unsqueeze view view_as view_as_complex view_as_real vsplit");
  add({fills}, "bernoulli exponential fill normal random uniform zero");
  add({pointwise, 1},
      "abs acos asin atan bitwise_not ceil cos cosh elu erf erfc exp exp2 expm1 floor gelu "
      "hardsigmoid hardswish hardtanh isinf isnan leaky_relu log log10 log1p log2 logical_not mish "
      "nan_to_num neg reciprocal relu round rsqrt sigmoid sign silu sin sinh softplus sqrt square "
      "tan tanh threshold trunc");
  add({pointwise, 2},
      "add atan2 bitwise_and bitwise_or bitwise_xor clamp_max clamp_min div eq floor_divide fmod "
      "ge gelu_backward gt le logical_and logical_or logical_xor lt maximum minimum mul ne pow "
      "remainder rsub sigmoid_backward silu_backward sub tanh_backward threshold_backward");
  add({pointwise, 3}, "addcdiv addcmul clamp lerp masked_fill where");
  add({kernel, 1},
      "_log_softmax _softmax all amax amin any argmax argmin cat cumprod cumsum linalg_vector_norm "
      "mean prod stack std sum tril triu var");
  add({kernel, 2}, "gather index_select");
  add({kernel},
      "_adaptive_avg_pool2d _foreach_copy _log_softmax_backward_data _softmax_backward_data "
      "_to_copy avg_pool2d avg_pool2d_backward avg_pool3d channel_shuffle clone col2im "
      "constant_pad_nd convolution convolution_backward copy embedding embedding_dense_backward "
      "flip grid_sampler_2d im2col index index_add index_copy index_fill index_put masked_scatter "
      "masked_select max max_pool2d_with_indices max_pool2d_with_indices_backward min mse_loss "
      "nll_loss_backward nll_loss_forward nonzero pixel_shuffle pixel_unshuffle repeat rms_norm "
      "roll scaled_dot_product_attention scatter scatter_add scatter_reduce sort topk var_mean");
  add({kernel, 2, true}, "_int_mm bmm mm mv");
  add({kernel, 3, true}, "_addmm_activation addbmm addmm addmv baddbmm");
  add({kernel, 0, true}, "_grouped_mm _scaled_mm");
  add({wrapper, 0, true}, "linear matmul");
  add({wrapper},
      "batch_norm conv1d conv2d conv3d einsum group_norm layer_norm log_softmax max_pool2d pad "
      "softmax");
  return table;
}

}  // namespace

TorchOperator torch_operator(std::string_view name) {
  static const std::map<std::string_view, TorchOperator> table = list_torch_operators();
  if (name.ends_with('_')) name.remove_suffix(1);
  if (const auto found = table.find(name); found != table.end()) return found->second;
  const auto starts_with_any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
  };
  if (name.ends_with("_like") || starts_with_any({"new_", "is_", "sym_"})) {
    return {OperatorKind::reads_nothing};
  }
  if (starts_with_any(
          {"native_", "upsample_", "reflection_pad", "replication_pad", "_scaled_dot_product_"})) {
    return {OperatorKind::kernel};
  }
  return {name.starts_with("_foreach_") ? OperatorKind::wrapper : OperatorKind::unknown};
}

}  // namespace npusim
