// PyTorch's methods that copy or cast where they must. An expression may make one such copy.
#include <algorithm>

#include "base/error.hpp"
#include "testbench/workload/expression/tensor_methods.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

[[noreturn]] void refuse_second_copy() {
  fail("this would copy again, and an expression makes one copy; write the steps as a sequence");
}

// Of the axes in memory, outermost first.
Dims axis_order(const View& view, MemoryFormat format) {
  Dims order = view_axes::all_axes(view);
  if (format == MemoryFormat::preserve || format == MemoryFormat::contiguous) return order;
  const std::size_t rank = format == MemoryFormat::channels_last ? 4 : 5;
  if (order.size() != rank) {
    fail("this memory format needs {} axes, and the view has {}", rank, order.size());
  }
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

// Cast follows a dense copy anyway, so one of that copy's whole result is still the same work.
bool is_whole_uncast_copy(const ViewedTensor& tensor, const View& view) {
  const TensorLayout& source = tensor.copy->src;
  return !tensor.copy->dst && tensor.layout.dtype == source.dtype && is_contiguous(view) &&
         element_count(view.shape) == element_count(source.view.shape);
}

void note_order(ViewedTensor& tensor, const Dims& order) {
  tensor.asked_order = order;
  tensor.asked_view = tensor.layout.view;
}

// On an NPU, a copy preserves only an order that was asked for.
void make_copy(ViewedTensor& tensor, DType dtype, MemoryFormat format) {
  const Dims order = format == MemoryFormat::preserve ? tensor.memory_order()
                                                      : axis_order(tensor.layout.view, format);
  TensorLayout source = tensor.layout;
  source.view = view_axes::permute(source.view, order);
  const bool casts = dtype != source.dtype;
  if (casts && !(is_castable(source.dtype) && is_castable(dtype))) {
    fail("Cast cannot make {} from {}", dtype_name(dtype), dtype_name(source.dtype));
  }
  if (tensor.copy && !(casts && is_whole_uncast_copy(tensor, source.view))) refuse_second_copy();
  if (!tensor.copy) tensor.copy = {source};
  // A planner would hand back a contiguous source as it is.
  if (casts || is_contiguous(source.view)) {
    tensor.copy->dst = dense_layout(dtype, tensor.copy->src.view.shape);
  }
  Dims places(order.size());
  for (std::int64_t place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  tensor.layout = dense_layout(dtype, source.view.shape);
  tensor.layout.view = view_axes::permute(tensor.layout.view, places);
  note_order(tensor, order);
  tensor.sign_copied |= std::exchange(tensor.sign_pending, false);
}

// Unlike is_contiguous, this asks even an empty view for the right strides.
bool has_dense_strides(const View& view) {
  std::int64_t stride = 1;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] != 1 && view.strides[axis] != stride) return false;
    stride = checked_multiply(stride, view.shape[axis], "a stride");
  }
  return true;
}

void make_contiguous(ViewedTensor& tensor, MemoryFormat format) {
  const Dims order = axis_order(tensor.layout.view, format);
  const View ordered = view_axes::permute(tensor.layout.view, order);
  if (std::ranges::is_sorted(order) ? is_contiguous(ordered) : has_dense_strides(ordered)) {
    note_order(tensor, order);
  } else if (format == MemoryFormat::preserve) {
    fail("it does not take preserve_format");
  } else {
    make_copy(tensor, tensor.layout.dtype, format);
  }
}

MemoryFormat memory_format(CallArguments& arguments, MemoryFormat absent = MemoryFormat::preserve) {
  return arguments.by_keyword<MemoryFormat>("memory_format").value_or(absent);
}

// Whether the strides grow from the format's innermost axis outwards, with or without gaps.
bool lies_in_order(const View& view, MemoryFormat format) {
  if (view.shape.size() != (format == MemoryFormat::channels_last ? 4U : 5U)) return false;
  const View ordered = view_axes::permute(view, axis_order(view, format));
  const std::int64_t channel_stride = ordered.strides.back();
  std::int64_t covered = 0;
  for (std::size_t axis = ordered.shape.size(); axis-- > 0;) {
    // Where only the batch has an extent, nothing speaks for channels last.
    if (ordered.strides[axis] < covered || (axis == 0 && covered == channel_stride)) return false;
    covered = checked_multiply(ordered.strides[axis], ordered.shape[axis], "a stride");
  }
  return channel_stride != 0 && element_count(view.shape) > 0;
}

MemoryFormat likeliest_format(const View& view) {
  for (const MemoryFormat format : {MemoryFormat::channels_last, MemoryFormat::channels_last_3d}) {
    if (lies_in_order(view, format)) return format;
  }
  return MemoryFormat::contiguous;
}

// Unlike contiguous, this leaves a view with gaps as it is.
void convert(ViewedTensor& tensor, DType dtype, MemoryFormat format, bool must_copy = false) {
  const View& view = tensor.layout.view;
  const bool in_format = format == MemoryFormat::preserve || format == likeliest_format(view);
  if (must_copy || dtype != tensor.layout.dtype || !in_format) {
    make_copy(tensor, dtype, format);
  } else if (format != MemoryFormat::preserve) {
    note_order(tensor, axis_order(view, format));
  }
}

// The tensor is on the chip, and stays there.
void skip_device(CallArguments& arguments) {
  if (arguments.holds<std::int64_t>("device")) {
    arguments.integer("device");
  } else if (arguments.holds<CallArgument::Text>("device") ||
             arguments.holds<CallArgument::None>("device")) {
    arguments.optional<CallArgument::Text>("device");
  }
}

void call_to(ViewedTensor& tensor, CallArguments& arguments) {
  const std::string_view like = arguments.spelling({"other", "tensor"});
  skip_device(arguments);
  const DType dtype = arguments.holds<TensorLayout>(like)
                          ? arguments.get<TensorLayout>(like).dtype
                          : arguments.optional<DType>("dtype").value_or(tensor.layout.dtype);
  arguments.optional<bool>("non_blocking");
  const bool must_copy = arguments.optional<bool>("copy").value_or(false);
  convert(tensor, dtype, memory_format(arguments), must_copy);
}

void call_device(ViewedTensor& tensor, CallArguments& arguments) {
  skip_device(arguments);
  arguments.optional<bool>("non_blocking");
  convert(tensor, tensor.layout.dtype, memory_format(arguments));
}

void call_type(ViewedTensor& tensor, CallArguments& arguments) {
  const auto dtype = arguments.get<DType>("dtype");
  arguments.optional<bool>("non_blocking");
  convert(tensor, dtype, MemoryFormat::preserve);
}

void call_type_as(ViewedTensor& tensor, CallArguments& arguments) {
  convert(tensor, arguments.get<TensorLayout>("other").dtype, MemoryFormat::preserve);
}

TensorMethod cast_to(DType dtype) {
  return [dtype](ViewedTensor& tensor, CallArguments& arguments) {
    convert(tensor, dtype, memory_format(arguments));
  };
}

void call_contiguous(ViewedTensor& tensor, CallArguments& arguments) {
  const bool is_first = !tensor.copy;
  make_contiguous(tensor, memory_format(arguments, MemoryFormat::contiguous));
  tensor.copied_by_contiguous |= is_first && tensor.copy;
}

void call_clone(ViewedTensor& tensor, CallArguments& arguments) {
  make_copy(tensor, tensor.layout.dtype, memory_format(arguments));
}

// A complex tensor's pending sign is a conjugate, and a real one's a negation.
TensorMethod resolve_sign(bool of_complex) {
  return [of_complex](ViewedTensor& tensor, CallArguments& /*none*/) {
    if (!tensor.sign_pending || is_complex(tensor.layout.dtype) != of_complex) return;
    make_copy(tensor, tensor.layout.dtype, MemoryFormat::preserve);
  };
}

void call_reshape(ViewedTensor& tensor, CallArguments& arguments) {
  reshape_tensor(tensor, arguments.spread("shape"));
}

void call_reshape_as(ViewedTensor& tensor, CallArguments& arguments) {
  reshape_tensor(tensor, arguments.get<TensorLayout>("other").view.shape);
}

void call_flatten(ViewedTensor& tensor, CallArguments& arguments) {
  const std::size_t axes = view_axes::nameable_axes(tensor.layout.view);
  const std::size_t first = view_axes::wrap(arguments.integer_or("start_dim", 0), axes);
  const std::size_t last = view_axes::wrap(arguments.integer_or("end_dim", -1), axes);
  if (first > last) fail("start_dim comes after end_dim");
  Dims shape = tensor.layout.view.shape;
  if (shape.empty()) return reshape_tensor(tensor, {1});
  if (first == last) return;
  shape[first] = element_count({shape.begin() + first, shape.begin() + last + 1});
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  reshape_tensor(tensor, shape);
}

void call_ravel(ViewedTensor& tensor, CallArguments& /*none*/) {
  make_contiguous(tensor, MemoryFormat::contiguous);
  reshape_tensor(tensor, {-1});
}

// Before the copy, that copy does the flipping.
void flip_tensor(ViewedTensor& tensor, const Dims& axes) {
  if (tensor.copy) refuse_second_copy();
  tensor.layout.view = view_axes::flip(tensor.layout.view, axes);
}

TensorMethod flip_along(std::int64_t axis) {
  return [axis](ViewedTensor& tensor, CallArguments& /*none*/) {
    view_axes::wrap(axis, tensor.layout.view.shape.size());
    flip_tensor(tensor, {axis});
  };
}

void call_flip(ViewedTensor& tensor, CallArguments& arguments) {
  flip_tensor(tensor, arguments.spread("dims"));
}

}  // namespace

void reshape_tensor(ViewedTensor& tensor, const Dims& shape) {
  if (!view_axes::reshape_in_place(tensor.layout.view, shape)) {
    make_contiguous(tensor, MemoryFormat::contiguous);
  }
  tensor.layout.view = view_axes::reshape(tensor.layout.view, shape);
}

MethodTable copy_methods() {
  return {
      {"bfloat16", cast_to(DType::bfloat16)},
      {"bool", cast_to(DType::boolean)},
      {"byte", cast_to(DType::uint8)},
      {"cdouble", cast_to(DType::complex128)},
      {"cfloat", cast_to(DType::complex64)},
      {"chalf", cast_to(DType::complex32)},
      {"char", cast_to(DType::int8)},
      {"clone", call_clone},
      {"contiguous", call_contiguous},
      {"cpu", call_device},
      {"cuda", call_device},
      {"double", cast_to(DType::float64)},
      {"flatten", call_flatten},
      {"flip", call_flip},
      {"fliplr", flip_along(1)},
      {"flipud", flip_along(0)},
      {"float", cast_to(DType::float32)},
      {"half", cast_to(DType::float16)},
      {"int", cast_to(DType::int32)},
      {"long", cast_to(DType::int64)},
      {"npu", call_device},
      {"ravel", call_ravel},
      {"reshape", call_reshape},
      {"reshape_as", call_reshape_as},
      {"resolve_conj", resolve_sign(/*of_complex=*/true)},
      {"resolve_neg", resolve_sign(/*of_complex=*/false)},
      {"short", cast_to(DType::int16)},
      {"to", call_to},
      {"type", call_type},
      {"type_as", call_type_as},
  };
}

}  // namespace npusim
