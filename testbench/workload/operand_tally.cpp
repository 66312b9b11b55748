#include "testbench/workload/operand_tally.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/error.hpp"

namespace npusim {
namespace {

bool among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_matmul(std::string_view name) {
  return among(name, {"mm", "bmm", "addmm", "addbmm", "baddbmm", "mv", "addmv", "_int_mm",
                      "_scaled_mm", "_addmm_activation", "matmul", "linear"});
}

// The wrappers here (reshape, to, contiguous, dropout) call another operator when they do copy.
bool makes_view(std::string_view name) {
  return among(
      name, {"_reshape_alias",    "_unsafe_view", "adjoint",   "alias",        "as_strided",
             "broadcast_tensors", "broadcast_to", "chunk",     "conj",         "_conj",
             "contiguous",        "detach",       "diagonal",  "dropout",      "expand",
             "expand_as",         "flatten",      "imag",      "lift_fresh",   "meshgrid",
             "moveaxis",          "movedim",      "mT",        "narrow",       "numpy_T",
             "permute",           "real",         "reshape",   "reshape_as",   "resolve_conj",
             "resolve_neg",       "select",       "slice",     "split",        "split_with_sizes",
             "squeeze",           "swapaxes",     "t",         "tensor_split", "to",
             "transpose",         "type_as",      "unbind",    "unflatten",    "unfold",
             "unsafe_chunk",      "unsafe_split", "unsqueeze", "view",         "view_as",
             "view_as_complex",   "view_as_real"});
}

bool ignores_contents(std::string_view name) {
  return name.ends_with("_like") || name.starts_with("new_") || name.starts_with("is_") ||
         name.starts_with("sym_") ||
         among(name, {"size", "stride", "result_type", "resize", "resize_as", "set", "fill", "zero",
                      "normal", "uniform", "bernoulli", "record_stream",
                      "_has_compatible_shallow_copy_type"});
}

void append(Dims& key, const TensorLayout& layout) {
  const View& view = layout.view;
  key.insert(key.end(), {static_cast<std::int64_t>(layout.dtype), view.offset,
                         layout.storage_elements, std::ssize(view.shape)});
  key.insert(key.end(), view.shape.begin(), view.shape.end());
  key.insert(key.end(), view.strides.begin(), view.strides.end());
}

}  // namespace

OperatorKind operator_kind(std::string_view name) {
  if (name.ends_with('_')) name.remove_suffix(1);
  if (makes_view(name) || ignores_contents(name)) return OperatorKind::reads_nothing;
  const bool kernel = (is_matmul(name) && !among(name, {"matmul", "linear"})) ||
                      name.starts_with("native_") ||
                      name.starts_with("_scaled_dot_product_flash") ||
                      among(name, {"copy", "clone", "_to_copy", "cat", "constant_pad_nd",
                                   "convolution", "convolution_backward", "embedding", "index",
                                   "index_select", "gather", "sum", "mean", "_softmax"});
  return kernel ? OperatorKind::kernel : OperatorKind::unknown;
}

std::vector<CopyRequest> copies_for_call(std::string_view name,
                                         const std::vector<TensorLayout>& tensors) {
  if (operator_kind(name) == OperatorKind::reads_nothing) return {};
  if (name == "copy_" && tensors.size() == 2 && !is_contiguous(tensors[0].view)) {
    return {{.src = tensors[1], .dst = tensors[0]}};
  }
  std::vector<CopyRequest> copies;
  for (const TensorLayout& tensor : tensors) {
    if (!is_contiguous(tensor.view)) copies.push_back({.src = tensor});
  }
  return copies;
}

void OperandTally::add(std::string_view operator_name, const CopyRequest& request,
                       const std::string& origin) {
  Dims key;
  append(key, request.src);
  if (request.dst) append(key, *request.dst);
  std::map<Dims, std::size_t>& seen = places_[std::string(operator_name)];
  const auto [known, added] = seen.try_emplace(std::move(key), cases_.size());
  if (!added) {
    ++cases_[known->second].count;
    return;
  }
  Case& item = cases_.emplace_back(Case{.name = fmt::format("{}#{}", operator_name, seen.size()),
                                        .origin = origin,
                                        .job = request,
                                        .matmul_operand = is_matmul(operator_name)});
  try {
    validate_request(request);
  } catch (const Error& error) {
    item.job = BadCase{origin + ": " + error.what()};
  }
}

}  // namespace npusim
