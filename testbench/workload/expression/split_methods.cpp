// PyTorch's methods that cut a view along an axis.
#include <algorithm>

#include "base/error.hpp"
#include "testbench/workload/expression/tensor_methods.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

// Piece i runs from bound i to bound i + 1, as a slice would.
ViewTuple between_bounds(const View& view, std::int64_t axis, std::int64_t pieces,
                         const std::function<std::int64_t(std::int64_t)>& bound) {
  return {pieces, [=](std::int64_t piece) {
            return view_axes::slice(view, axis, {bound(piece), bound(piece + 1)});
          }};
}

ViewTuple between_listed(const View& view, std::int64_t axis, const Dims& bounds) {
  return between_bounds(view, axis, std::ssize(bounds) - 1,
                        [=](std::int64_t piece) { return bounds[piece]; });
}

ViewTuple in_pieces_of(const View& view, std::int64_t axis, std::int64_t size) {
  const std::int64_t extent = view_axes::extent(view, axis);
  if (size < 0 || (size == 0 && extent > 0)) fail("the size is {}, and must be positive", size);
  const std::int64_t pieces = extent == 0 ? 1 : (extent - 1) / size + 1;
  return between_bounds(view, axis, pieces, [=](std::int64_t piece) {
    return piece == pieces ? extent : piece * size;
  });
}

ViewTuple with_sizes(const View& view, std::int64_t axis, const Dims& sizes) {
  Dims bounds{0};
  for (const std::int64_t size : sizes) {
    if (size < 0) fail("the sizes {} hold a negative one", format_dims(sizes));
    bounds.push_back(checked_add(bounds.back(), size, "the sum of the sizes"));
  }
  if (const std::int64_t extent = view_axes::extent(view, axis); bounds.back() != extent) {
    fail("the sizes add up to {}, and the extent is {}", bounds.back(), extent);
  }
  return between_listed(view, axis, bounds);
}

// The first ones take what is left over.
ViewTuple in_sections(const View& view, std::int64_t axis, std::int64_t sections) {
  const std::int64_t extent = view_axes::extent(view, axis);
  if (sections <= 0) fail("the number of sections is {}, and must be positive", sections);
  return between_bounds(view, axis, sections, [=](std::int64_t piece) {
    return piece * (extent / sections) + std::min(piece, extent % sections);
  });
}

ViewTuple at_indices(const View& view, std::int64_t axis, Dims indices) {
  indices.insert(indices.begin(), 0);
  indices.push_back(view_axes::extent(view, axis));
  return between_listed(view, axis, indices);
}

ViewTuple call_unsafe_split(const View& view, CallArguments& arguments) {
  const std::int64_t size = arguments.integer("split_size");
  return in_pieces_of(view, arguments.integer_or("dim", 0), size);
}

ViewTuple call_split(const View& view, CallArguments& arguments) {
  arguments.refuse_axis();
  const std::string_view name = arguments.spelling({"split_size", "split_size_or_sections"});
  const bool listed = arguments.holds<Dims>(name);
  const Dims sizes = arguments.list(name);
  const std::int64_t axis = arguments.integer_or("dim", 0);
  return listed ? with_sizes(view, axis, sizes) : in_pieces_of(view, axis, sizes[0]);
}

ViewTuple call_split_with_sizes(const View& view, CallArguments& arguments) {
  const Dims sizes = arguments.list("split_sizes");
  return with_sizes(view, arguments.integer_or("dim", 0), sizes);
}

ViewTuple call_chunk(const View& view, CallArguments& arguments) {
  const std::int64_t chunks = arguments.integer("chunks");
  const std::int64_t axis = arguments.integer_or("dim", 0);
  const std::int64_t extent = view_axes::extent(view, axis);
  if (chunks <= 0) fail("chunks is {}, and must be positive", chunks);
  return extent == 0 ? in_sections(view, axis, chunks)
                     : in_pieces_of(view, axis, (extent - 1) / chunks + 1);
}

std::string_view name_of_cuts(const CallArguments& arguments) {
  return arguments.spelling({"indices_or_sections", "sections", "indices"});
}

ViewTuple call_tensor_split(const View& view, CallArguments& arguments) {
  const std::string_view name = name_of_cuts(arguments);
  const bool listed = arguments.holds<Dims>(name);
  const Dims cuts = arguments.list(name);
  const std::int64_t axis = arguments.integer_or("dim", 0);
  return listed ? at_indices(view, axis, cuts) : in_sections(view, axis, cuts[0]);
}

ViewTuple split_evenly(const View& view, std::int64_t axis, CallArguments& arguments) {
  const std::string_view name = name_of_cuts(arguments);
  if (arguments.holds<Dims>(name)) return at_indices(view, axis, arguments.list(name));
  const ViewTuple sections = in_sections(view, axis, arguments.integer(name));
  if (const std::int64_t extent = view_axes::extent(view, axis); extent % sections.size != 0) {
    fail("an extent of {} makes no {} equal sections", extent, sections.size);
  }
  return sections;
}

ViewTuple call_hsplit(const View& view, CallArguments& arguments) {
  return split_evenly(view, view.shape.size() == 1 ? 0 : 1, arguments);
}

ViewTuple call_vsplit(const View& view, CallArguments& arguments) {
  if (view.shape.size() < 2) fail("it needs 2 axes, and the view has {}", view.shape.size());
  return split_evenly(view, 0, arguments);
}

ViewTuple call_dsplit(const View& view, CallArguments& arguments) {
  return split_evenly(view, 2, arguments);
}

ViewTuple call_unbind(const View& view, CallArguments& arguments) {
  const std::int64_t axis = arguments.integer_or("dim", 0);
  return {view_axes::extent(view, axis),
          [=](std::int64_t index) { return view_axes::select(view, axis, index); }};
}

}  // namespace

MethodTable split_methods() {
  return {
      {"chunk", call_chunk},
      {"dsplit", call_dsplit},
      {"hsplit", call_hsplit},
      {"split", call_split},
      {"split_with_sizes", call_split_with_sizes},
      {"tensor_split", call_tensor_split},
      {"unbind", call_unbind},
      {"unsafe_chunk", call_chunk},
      {"unsafe_split", call_unsafe_split},
      {"unsafe_split_with_sizes", call_split_with_sizes},
      {"vsplit", call_vsplit},
  };
}

}  // namespace npusim
