// PyTorch's methods that take the same bytes for another type, or for their conjugates.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "testbench/workload/expression/tensor_methods.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

struct ComplexType {
  DType whole, part;
};

constexpr auto complex_types = std::to_array<ComplexType>({{DType::complex32, DType::float16},
                                                           {DType::bcomplex32, DType::bfloat16},
                                                           {DType::complex64, DType::float32},
                                                           {DType::complex128, DType::float64}});

// The last axis keeps its stride of 1, and changes its extent instead.
void count_in(TensorLayout& layout, DType dtype) {
  const std::int64_t from_bytes = element_bytes(layout.dtype);
  const std::int64_t to_bytes = element_bytes(dtype);
  const auto scale = [&](std::int64_t& elements, std::string_view what) {
    const std::int64_t bytes = checked_multiply(elements, from_bytes, what);
    if (bytes % to_bytes != 0) {
      fail("{} is {} bytes, which is no whole number of {}", what, bytes, dtype_name(dtype));
    }
    elements = bytes / to_bytes;
  };
  View& view = layout.view;
  scale(view.shape.back(), "the last axis");
  scale(view.offset, "the offset");
  for (std::size_t axis = 0; axis + 1 < view.shape.size(); ++axis) {
    scale(view.strides[axis], "a stride");
  }
  layout.storage_elements =
      checked_multiply(layout.storage_elements, from_bytes, "the storage") / to_bytes;
  layout.dtype = dtype;
}

void view_as_type(TensorLayout& layout, DType dtype) {
  for (const DType each : {layout.dtype, dtype}) {
    if (element_bytes(each) == 0) fail("{} has no element size", dtype_name(each));
  }
  if (element_bytes(layout.dtype) == element_bytes(dtype)) {
    layout.dtype = dtype;
    return;
  }
  if (layout.view.shape.empty() || layout.view.strides.back() != 1) {
    fail("a view as a type of another size needs a last axis of stride 1");
  }
  count_in(layout, dtype);
}

void require_plain_sign(const ViewedTensor& tensor) {
  if (tensor.sign_pending) fail("the conjugate has not been worked out; call resolve_conj() first");
}

void view_as_parts(TensorLayout& layout) {
  const auto* type = std::ranges::find(complex_types, layout.dtype, &ComplexType::whole);
  if (type == complex_types.end()) fail("{} is not complex", dtype_name(layout.dtype));
  layout.view = view_axes::unsqueeze(layout.view, -1);
  view_as_type(layout, type->part);
}

void call_view(ViewedTensor& tensor, CallArguments& arguments) {
  if (arguments.holds<DType>("dtype")) {
    require_plain_sign(tensor);
    view_as_type(tensor.layout, arguments.get<DType>("dtype"));
  } else if (std::ranges::any_of(tensor.layout.view.strides, [](auto it) { return it < 0; })) {
    // PyTorch's flip has made its copy by now.
    reshape_tensor(tensor, arguments.spread("size"));
  } else {
    tensor.layout.view = view_axes::reshape(tensor.layout.view, arguments.spread("size"));
  }
}

void call_view_as_real(ViewedTensor& tensor, CallArguments& /*none*/) {
  require_plain_sign(tensor);
  view_as_parts(tensor.layout);
}

void call_view_as_complex(ViewedTensor& tensor, CallArguments& /*none*/) {
  TensorLayout& layout = tensor.layout;
  const auto* type = std::ranges::find(complex_types, layout.dtype, &ComplexType::part);
  if (type == complex_types.end())
    fail("no complex type has parts of {}", dtype_name(layout.dtype));
  if (layout.view.shape.empty() || layout.view.shape.back() != 2) {
    fail("it needs a last axis of extent 2");
  }
  // An axis of extent 1 may have an odd stride, as it never takes a step.
  for (std::size_t axis = 0; axis < layout.view.shape.size(); ++axis) {
    if (layout.view.shape[axis] == 1) layout.view.strides[axis] -= layout.view.strides[axis] % 2;
  }
  view_as_type(layout, type->whole);
  layout.view = view_axes::squeeze(layout.view, {-1});
}

void call_real(ViewedTensor& tensor, CallArguments& /*none*/) {
  if (!is_complex(tensor.layout.dtype)) return;
  view_as_parts(tensor.layout);
  tensor.layout.view = view_axes::select(tensor.layout.view, -1, 0);
  tensor.sign_pending = false;
}

void call_imag(ViewedTensor& tensor, CallArguments& /*none*/) {
  view_as_parts(tensor.layout);
  tensor.layout.view = view_axes::select(tensor.layout.view, -1, 1);
}

void call_conj(ViewedTensor& tensor, CallArguments& /*none*/) {
  if (is_complex(tensor.layout.dtype)) tensor.sign_pending = !tensor.sign_pending;
}

void call_adjoint(ViewedTensor& tensor, CallArguments& none) {
  tensor.layout.view = view_axes::transpose_matrices(tensor.layout.view);
  call_conj(tensor, none);
}

void call_matrix_adjoint(ViewedTensor& tensor, CallArguments& none) {
  const std::size_t rank = tensor.layout.view.shape.size();
  if (rank > 2) fail("it takes 2 axes, and the view has {}; mH takes more", rank);
  call_adjoint(tensor, none);
}

}  // namespace

bool is_complex(DType dtype) {
  return std::ranges::count(complex_types, dtype, &ComplexType::whole) > 0;
}

MethodTable type_methods() {
  return {
      {"H", call_matrix_adjoint},
      {"adjoint", call_adjoint},
      {"conj", call_conj},
      {"imag", call_imag},
      {"mH", call_adjoint},
      {"real", call_real},
      {"view", call_view},
      {"view_as_complex", call_view_as_complex},
      {"view_as_real", call_view_as_real},
  };
}

}  // namespace npusim
