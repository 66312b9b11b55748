// What PyTorch's view methods do to a shape, its strides and its offset.
#include <algorithm>

#include "base/error.hpp"
#include "testbench/workload/expression/tensor_methods.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

View reverse_axes(const View& view, CallArguments& /*none*/) {
  Dims order = view_axes::all_axes(view);
  std::ranges::reverse(order);
  return view_axes::permute(view, order);
}

View call_t(const View& view, CallArguments& arguments) {
  if (view.shape.size() > 2)
    fail("it takes at most 2 axes, and the view has {}", view.shape.size());
  return reverse_axes(view, arguments);
}

View call_transpose(const View& view, CallArguments& arguments) {
  const std::int64_t first = arguments.integer("dim0");
  return view_axes::transpose(view, first, arguments.integer("dim1"));
}

View call_swapaxes(const View& view, CallArguments& arguments) {
  const std::int64_t first = arguments.integer(arguments.spelling({"axis0", "dim0"}));
  return view_axes::transpose(view, first,
                              arguments.integer(arguments.spelling({"axis1", "dim1"})));
}

View call_permute(const View& view, CallArguments& arguments) {
  return view_axes::permute(view, arguments.spread("dims"));
}

View call_movedim(const View& view, CallArguments& arguments) {
  const auto axes = [&](std::string_view name) {
    return view_axes::wrap_all(arguments.list(name), view_axes::nameable_axes(view));
  };
  const std::vector<std::size_t> from = axes("source");
  const std::vector<std::size_t> to = axes("destination");
  if (from.size() != to.size()) fail("source and destination must name as many axes");
  if (view.shape.empty()) return view;
  Dims order(view.shape.size(), -1);
  for (std::size_t moved = 0; moved < from.size(); ++moved) order[to[moved]] = from[moved];
  for (const std::int64_t axis : view_axes::all_axes(view)) {
    if (std::ranges::count(order, axis) == 0) *std::ranges::find(order, -1) = axis;
  }
  return view_axes::permute(view, order);
}

View call_select(const View& view, CallArguments& arguments) {
  const std::int64_t axis = arguments.integer("dim");
  return view_axes::select(view, axis, arguments.integer("index"));
}

View call_narrow(const View& view, CallArguments& arguments) {
  const std::int64_t axis = arguments.integer("dim");
  const std::int64_t extent = view_axes::extent(view, axis);
  std::int64_t start = arguments.integer("start");
  const std::int64_t length = arguments.integer("length");
  if (start < 0) start += extent;
  if (start < 0 || length < 0 || length > extent - start) {
    fail("{} elements from {} on do not fit an extent of {}", length, start, extent);
  }
  return view_axes::slice(view, axis, {start, start + length});
}

View call_squeeze(const View& view, CallArguments& arguments) {
  const bool all = !arguments.has("dim");
  return view_axes::squeeze(view, all ? view_axes::all_axes(view) : arguments.spread("dim"));
}

View call_unsqueeze(const View& view, CallArguments& arguments) {
  return view_axes::unsqueeze(view, arguments.integer("dim"));
}

View call_unflatten(const View& view, CallArguments& arguments) {
  arguments.refuse_axis();
  const std::size_t axis = view_axes::wrap(arguments.integer("dim"), view.shape.size());
  const Dims sizes = arguments.list("sizes");
  if (sizes.empty()) fail("sizes is empty");
  const Dims extents = view_axes::fitted_shape(sizes, view.shape[axis]);
  Dims shape = view.shape;
  shape.insert(shape.erase(shape.begin() + axis), extents.begin(), extents.end());
  return view_axes::reshape(view, shape);
}

View call_unfold(const View& view, CallArguments& arguments) {
  const std::int64_t axis = arguments.integer("dimension");
  const std::int64_t size = arguments.integer("size");
  return view_axes::unfold(view, axis, size, arguments.integer("step"));
}

View call_diagonal(const View& view, CallArguments& arguments) {
  const std::int64_t offset = arguments.integer_or("offset", 0);
  const std::int64_t first = arguments.integer_or("dim1", 0);
  return view_axes::diagonal(view, offset, first, arguments.integer_or("dim2", 1));
}

View call_as_strided(const View& view, CallArguments& arguments) {
  return {arguments.list("size"), arguments.list("stride"),
          arguments.optional<std::int64_t>("storage_offset").value_or(view.offset)};
}

View call_expand(const View& view, CallArguments& arguments) {
  const Dims shape = arguments.spread("size");
  arguments.by_keyword<bool>("implicit");
  return view_axes::expand(view, shape);
}

View call_expand_as(const View& view, CallArguments& arguments) {
  return view_axes::expand(view, arguments.get<TensorLayout>("other").view.shape);
}

View call_view_as(const View& view, CallArguments& arguments) {
  return view_axes::reshape(view, arguments.get<TensorLayout>("other").view.shape);
}

// Where torch.atleast_1d and its kin put their new axes.
template <std::size_t rank>
View call_at_least(const View& view, CallArguments& /*none*/) {
  View result = view;
  while (result.shape.size() < rank) {
    result = view_axes::unsqueeze(result, result.shape.size() == 2 && !view.shape.empty() ? -1 : 0);
  }
  return result;
}

View unchanged(const View& view, CallArguments& /*none*/) { return view; }

View call_requires_grad(const View& view, CallArguments& arguments) {
  arguments.optional<bool>("requires_grad");
  return view;
}

}  // namespace

MethodTable view_methods() {
  return {
      {"T", reverse_axes},
      {"as_strided", call_as_strided},
      {"as_strided_", call_as_strided},
      {"atleast_1d", call_at_least<1>},
      {"atleast_2d", call_at_least<2>},
      {"atleast_3d", call_at_least<3>},
      {"broadcast_to", call_expand},
      {"data", unchanged},
      {"detach", unchanged},
      {"detach_", unchanged},
      {"diagonal", call_diagonal},
      {"expand", call_expand},
      {"expand_as", call_expand_as},
      {"mT", +[](const View& view, CallArguments&) { return view_axes::transpose_matrices(view); }},
      {"moveaxis", call_movedim},
      {"movedim", call_movedim},
      {"narrow", call_narrow},
      {"permute", call_permute},
      {"positive", unchanged},
      {"requires_grad_", call_requires_grad},
      {"select", call_select},
      {"squeeze", call_squeeze},
      {"squeeze_", call_squeeze},
      {"swapaxes", call_swapaxes},
      {"swapaxes_", call_swapaxes},
      {"swapdims", call_transpose},
      {"swapdims_", call_transpose},
      {"t", call_t},
      {"t_", call_t},
      {"transpose", call_transpose},
      {"transpose_", call_transpose},
      {"unflatten", call_unflatten},
      {"unfold", call_unfold},
      {"unsqueeze", call_unsqueeze},
      {"unsqueeze_", call_unsqueeze},
      {"view_as", call_view_as},
  };
}

}  // namespace npusim
