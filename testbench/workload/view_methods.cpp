#include "testbench/workload/view_methods.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "testbench/workload/view_axes.hpp"

namespace npusim {
namespace {

using namespace view_axes;

// Hands out a call's arguments as Python would: by position first, then by keyword.
class Arguments {
 public:
  explicit Arguments(std::vector<ViewArgument> given) : left_(std::move(given)) {}

  std::int64_t integer(std::string_view name, std::optional<std::int64_t> absent = std::nullopt) {
    const std::optional<ViewArgument> argument = take(name);
    if (!argument && !absent) fail("{} is missing", name);
    if (argument && argument->is_list) fail("{} must be one number", name);
    return argument ? argument->values[0] : *absent;
  }

  Dims list(std::string_view name) {
    const std::optional<ViewArgument> argument = take(name);
    if (!argument) fail("{} is missing", name);
    return argument->values;
  }

  // One list, or its numbers as separate arguments.
  Dims spread(std::string_view name) {
    if (left_.size() <= 1) return list(name);
    Dims values;
    while (!left_.empty()) values.push_back(integer(name));
    return values;
  }

  bool empty() const { return left_.empty(); }

 private:
  std::optional<ViewArgument> take(std::string_view name) {
    const auto found = std::ranges::find_if(left_, [&](const ViewArgument& argument) {
      return argument.keyword.empty() || argument.keyword == name;
    });
    if (found == left_.end()) return std::nullopt;
    ViewArgument argument = std::move(*found);
    left_.erase(found);
    return argument;
  }

  std::vector<ViewArgument> left_;
};

Dims all_axes(const View& view) {
  Dims axes(view.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

View reverse_axes(const View& view, Arguments& /*none*/) {
  Dims order = all_axes(view);
  std::ranges::reverse(order);
  return permute(view, order);
}

View call_t(const View& view, Arguments& arguments) {
  if (view.shape.size() > 2)
    fail("it takes at most 2 axes, and the view has {}", view.shape.size());
  return reverse_axes(view, arguments);
}

View call_transpose(const View& view, Arguments& arguments) {
  const std::int64_t first = arguments.integer("dim0");
  return transpose(view, first, arguments.integer("dim1"));
}

View call_movedim(const View& view, Arguments& arguments) {
  const std::vector<std::size_t> from = wrap_all(arguments.list("source"), view.shape.size());
  const std::vector<std::size_t> to = wrap_all(arguments.list("destination"), view.shape.size());
  if (from.size() != to.size()) fail("source and destination must name as many axes");
  Dims order(view.shape.size(), -1);
  for (std::size_t moved = 0; moved < from.size(); ++moved) order[to[moved]] = from[moved];
  for (const std::int64_t axis : all_axes(view)) {
    if (std::ranges::count(order, axis) == 0) *std::ranges::find(order, -1) = axis;
  }
  return permute(view, order);
}

View call_select(const View& view, Arguments& arguments) {
  const std::int64_t axis = arguments.integer("dim");
  return select(view, axis, arguments.integer("index"));
}

View call_narrow(const View& view, Arguments& arguments) {
  const std::int64_t axis = arguments.integer("dim");
  const std::int64_t extent = view.shape[wrap(axis, view.shape.size())];
  std::int64_t start = arguments.integer("start");
  const std::int64_t length = arguments.integer("length");
  if (start < 0) start += extent;
  if (start < 0 || length < 0 || length > extent - start) {
    fail("{} elements from {} on do not fit an extent of {}", length, start, extent);
  }
  return slice(view, axis, {start, start + length});
}

View replace_axes(const View& view, std::size_t first, std::size_t last, const Dims& extents) {
  Dims shape(view.shape.begin(), view.shape.begin() + first);
  shape.insert(shape.end(), extents.begin(), extents.end());
  shape.insert(shape.end(), view.shape.begin() + last + 1, view.shape.end());
  return reshape(view, shape);
}

View call_flatten(const View& view, Arguments& arguments) {
  if (view.shape.empty()) return reshape(view, {1});
  const std::size_t first = wrap(arguments.integer("start_dim", 0), view.shape.size());
  const std::size_t last = wrap(arguments.integer("end_dim", -1), view.shape.size());
  if (first > last) fail("start_dim comes after end_dim");
  if (first == last) return view;
  const Dims joined(view.shape.begin() + first, view.shape.begin() + last + 1);
  return replace_axes(view, first, last, {element_count(joined)});
}

View call_unflatten(const View& view, Arguments& arguments) {
  const std::size_t axis = wrap(arguments.integer("dim"), view.shape.size());
  return replace_axes(view, axis, axis, arguments.list("sizes"));
}

View call_unfold(const View& view, Arguments& arguments) {
  const std::int64_t axis = arguments.integer("dimension");
  const std::int64_t size = arguments.integer("size");
  return unfold(view, axis, size, arguments.integer("step"));
}

View call_diagonal(const View& view, Arguments& arguments) {
  const std::int64_t offset = arguments.integer("offset", 0);
  const std::int64_t first = arguments.integer("dim1", 0);
  return diagonal(view, offset, first, arguments.integer("dim2", 1));
}

View call_flip(const View& view, Arguments& arguments) {
  View result = view;
  for (const std::size_t axis : wrap_all(arguments.spread("dims"), view.shape.size())) {
    if (view.shape[axis] > 1) result = slice(result, axis, {.step = -1});
  }
  return result;
}

View call_as_strided(const View& view, Arguments& arguments) {
  return {arguments.list("size"), arguments.list("stride"),
          arguments.integer("storage_offset", view.offset)};
}

View call_expand(const View& view, Arguments& arguments) {
  return expand(view, arguments.spread("size"));
}

using Method = View (*)(const View&, Arguments&);

const std::map<std::string, Method>& methods() {
  static const std::map<std::string, Method> table{
      {"T", reverse_axes},
      {"as_strided", call_as_strided},
      {"broadcast_to", call_expand},
      {"diagonal", call_diagonal},
      {"expand", call_expand},
      {"flatten", call_flatten},
      {"flip", call_flip},
      {"mT", [](const View& v, Arguments&) { return transpose(v, -2, -1); }},
      {"movedim", call_movedim},
      {"narrow", call_narrow},
      {"permute", [](const View& v, Arguments& a) { return permute(v, a.spread("dims")); }},
      {"reshape", [](const View& v, Arguments& a) { return reshape(v, a.spread("shape")); }},
      {"select", call_select},
      {"squeeze",
       [](const View& v, Arguments& a) {
         return squeeze(v, a.empty() ? all_axes(v) : a.spread("dim"));
       }},
      {"swapaxes", call_transpose},
      {"t", call_t},
      {"transpose", call_transpose},
      {"unflatten", call_unflatten},
      {"unfold", call_unfold},
      {"unsqueeze", [](const View& v, Arguments& a) { return unsqueeze(v, a.integer("dim")); }},
      {"view", [](const View& v, Arguments& a) { return reshape(v, a.spread("size")); }},
  };
  return table;
}

Method find_method(const std::string& name) {
  if (const auto found = methods().find(name); found != methods().end()) return found->second;
  std::vector<std::string> known;
  std::string listed;
  for (const auto& [known_name, method] : methods()) {
    known.push_back(known_name);
    listed += (listed.empty() ? "; the view methods are " : ", ") + known_name;
  }
  const std::string hint = suggestion(name, known);
  fail("unknown method{}", hint.empty() ? listed : hint);
}

template <class Kind>
std::int64_t count_of(const std::vector<ViewIndex>& indices) {
  return std::ranges::count_if(
      indices, [](const ViewIndex& index) { return std::holds_alternative<Kind>(index); });
}

}  // namespace

View call_view_method(const View& view, const std::string& name,
                      const std::vector<ViewArgument>& arguments) {
  Arguments left(arguments);
  View result = find_method(name)(view, left);
  if (!left.empty()) fail("it has an argument too many, or an unknown keyword");
  return result;
}

View index_view(View view, const std::vector<ViewIndex>& indices) {
  const std::int64_t named = count_of<std::int64_t>(indices) + count_of<IndexRange>(indices);
  const std::int64_t others = std::ssize(view.shape) - named;
  if (others < 0) fail("{} indices are too many for {} axes", named, view.shape.size());
  if (count_of<OtherAxes>(indices) > 1) fail("'...' may appear only once");
  std::int64_t axis = 0;
  for (const ViewIndex& index : indices) {
    std::visit(Overloaded{[&](std::int64_t element) { view = select(view, axis, element); },
                          [&](const IndexRange& range) { view = slice(view, axis++, range); },
                          [&](NewAxis) { view = unsqueeze(view, axis++); },
                          [&](OtherAxes) { axis += others; }},
               index);
  }
  return view;
}

TensorLayout view_as_type(TensorLayout layout, DType dtype) {
  const std::int64_t from_bytes = element_bytes(layout.dtype);
  const std::int64_t to_bytes = element_bytes(dtype);
  if (to_bytes == 0) fail("{} has no element size", dtype_name(dtype));
  layout.dtype = dtype;
  if (from_bytes == to_bytes) return layout;
  View& view = layout.view;
  if (view.shape.empty() || (view.strides.back() != 1 && view.shape.back() > 1)) {
    fail("a view as a type of another size needs a last axis of stride 1");
  }
  const auto scale = [&](std::int64_t& elements) {
    const std::int64_t bytes = checked_multiply(elements, from_bytes, "the view");
    if (bytes % to_bytes != 0) fail("{} bytes are no whole number of {}", bytes, dtype_name(dtype));
    elements = bytes / to_bytes;
  };
  scale(view.shape.back());
  scale(view.offset);
  for (std::size_t axis = 0; axis + 1 < view.shape.size(); ++axis) scale(view.strides[axis]);
  view.strides.back() = 1;
  layout.storage_elements =
      checked_multiply(layout.storage_elements, from_bytes, "the storage") / to_bytes;
  return layout;
}

}  // namespace npusim
