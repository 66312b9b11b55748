#include "testbench/workload/expression/view_axes.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/overloaded.hpp"

namespace npusim::view_axes {
namespace {

std::int64_t times(std::int64_t a, std::int64_t b) { return checked_multiply(a, b, "a stride"); }

void advance(View& view, std::size_t axis, std::int64_t elements) {
  view.offset = checked_add(view.offset, times(view.strides[axis], elements), "the offset");
}

void remove_axis(View& view, std::size_t axis) {
  view.shape.erase(view.shape.begin() + axis);
  view.strides.erase(view.strides.begin() + axis);
}

void add_axis(View& view, std::size_t axis, std::int64_t extent, std::int64_t stride) {
  view.shape.insert(view.shape.begin() + axis, extent);
  view.strides.insert(view.strides.begin() + axis, stride);
}

template <class Kind>
std::int64_t count_of(const std::vector<Index>& indices) {
  return std::ranges::count_if(
      indices, [](const Index& index) { return std::holds_alternative<Kind>(index); });
}

// Joins neighbours that step through memory as one axis would, and drops extents of 1. The last
// axis always stays, since its stride passes to new axes of extent 1.
View merge_axes(const View& view) {
  View runs;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    const std::int64_t extent = view.shape[axis];
    if (!runs.shape.empty() &&
        (extent == 1 || view.strides[axis] == times(runs.shape[0], runs.strides[0]))) {
      runs.shape[0] *= extent;
    } else {
      add_axis(runs, 0, extent, view.strides[axis]);
    }
  }
  return runs;
}

}  // namespace

std::size_t wrap(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} among {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

std::vector<std::size_t> wrap_all(const Dims& axes, std::size_t rank) {
  std::vector<std::size_t> wrapped;
  for (const std::int64_t axis : axes) {
    wrapped.push_back(wrap(axis, rank));
    if (std::ranges::count(wrapped, wrapped.back()) > 1) fail("axis {} is named twice", axis);
  }
  return wrapped;
}

std::size_t nameable_axes(const View& view) { return std::max<std::size_t>(view.shape.size(), 1); }

Dims all_axes(const View& view) {
  Dims axes(view.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::int64_t extent(const View& view, std::int64_t axis) {
  return view.shape[wrap(axis, view.shape.size())];
}

Dims fitted_shape(Dims shape, std::int64_t elements) {
  const Dims asked = shape;
  if (std::ranges::count(shape, -1) > 1) fail("only one extent may be -1");
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const std::int64_t others = element_count(shape);
    if (others == 0) fail("-1 could be any extent beside an extent of 0");
    *open = elements / others;
  }
  if (element_count(shape) != elements) {
    fail("shape {} does not fit {} elements", format_dims(asked), elements);
  }
  return shape;
}

View index(View view, const std::vector<Index>& indices) {
  const std::int64_t named = count_of<std::int64_t>(indices) + count_of<IndexRange>(indices);
  const std::int64_t others = std::ssize(view.shape) - named;
  if (others < 0) fail("{} indices are too many for {} axes", named, view.shape.size());
  if (count_of<OtherAxes>(indices) > 1) fail("'...' may appear only once");
  std::int64_t axis = 0;
  for (const Index& each : indices) {
    std::visit(Overloaded{[&](std::int64_t element) { view = select(view, axis, element); },
                          [&](const IndexRange& range) { view = slice(view, axis++, range); },
                          [&](NewAxis) { view = unsqueeze(view, axis++); },
                          [&](OtherAxes) { axis += others; }},
               each);
  }
  return view;
}

View permute(const View& view, const Dims& order) {
  if (order.size() != view.shape.size()) {
    fail("the order names {} axes, and the view has {}", order.size(), view.shape.size());
  }
  View result{.offset = view.offset};
  for (const std::size_t axis : wrap_all(order, view.shape.size())) {
    add_axis(result, result.shape.size(), view.shape[axis], view.strides[axis]);
  }
  return result;
}

View transpose(View view, std::int64_t first, std::int64_t second) {
  const std::size_t a = wrap(first, nameable_axes(view));
  const std::size_t b = wrap(second, nameable_axes(view));
  if (a == b) return view;
  std::swap(view.shape[a], view.shape[b]);
  std::swap(view.strides[a], view.strides[b]);
  return view;
}

View transpose_matrices(const View& view) {
  if (view.shape.size() == 1) fail("it needs a matrix, and the view has one axis");
  return view.shape.empty() ? view : transpose(view, -2, -1);
}

View flip(const View& view, const Dims& axes) {
  View result = view;
  for (const std::size_t axis : wrap_all(axes, nameable_axes(view))) {
    if (!view.shape.empty() && view.shape[axis] > 1) result = slice(result, axis, {.step = -1});
  }
  return result;
}

View select(View view, std::int64_t axis, std::int64_t index) {
  const std::size_t at = wrap(axis, view.shape.size());
  const std::int64_t extent = view.shape[at];
  if (index < -extent || index >= extent)
    fail("index {} is outside an extent of {}", index, extent);
  advance(view, at, index < 0 ? index + extent : index);
  remove_axis(view, at);
  return view;
}

View slice(View view, std::int64_t axis, const IndexRange& range) {
  if (range.step == 0) fail("a step cannot be 0");
  const std::size_t at = wrap(axis, view.shape.size());
  const std::int64_t extent = view.shape[at];
  const bool forward = range.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = forward ? extent : extent - 1;
  const auto place = [&](std::optional<std::int64_t> index, std::int64_t absent) {
    return index ? std::clamp(*index < 0 ? *index + extent : *index, low, high) : absent;
  };
  const std::int64_t start = place(range.start, forward ? low : high);
  const std::int64_t span = place(range.stop, forward ? high : low) - start;
  const bool empty = forward ? span <= 0 : span >= 0;
  view.shape[at] = empty ? 0 : (span - (forward ? 1 : -1)) / range.step + 1;
  advance(view, at, std::max<std::int64_t>(start, 0));
  view.strides[at] = times(view.strides[at], range.step);
  return view;
}

View unsqueeze(View view, std::int64_t axis) {
  const std::size_t at = wrap(axis, view.shape.size() + 1);
  add_axis(view, at, 1, at == view.shape.size() ? 1 : times(view.shape[at], view.strides[at]));
  return view;
}

View squeeze(const View& view, const Dims& axes) {
  std::vector<std::size_t> wrapped = wrap_all(axes, nameable_axes(view));
  if (view.shape.empty()) return view;
  std::ranges::sort(wrapped, std::greater());
  View result = view;
  for (const std::size_t axis : wrapped) {
    if (view.shape[axis] == 1) remove_axis(result, axis);
  }
  return result;
}

View expand(const View& view, const Dims& shape) {
  if (shape.size() < view.shape.size()) {
    fail("shape {} has fewer axes than {}", format_dims(shape), format_dims(view.shape));
  }
  const std::size_t added = shape.size() - view.shape.size();
  View result = view;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (axis < added) {
      add_axis(result, 0, 1, result.shape.empty() ? 0 : times(result.shape[0], result.strides[0]));
    }
    const std::size_t at = axis < added ? 0 : axis - added;
    if (shape[axis] == result.shape[at] || (shape[axis] == -1 && axis >= added)) continue;
    if (result.shape[at] != 1 || shape[axis] < 0) {
      fail("an extent of {} cannot grow to {}", result.shape[at], shape[axis]);
    }
    result.shape[at] = shape[axis];
    result.strides[at] = 0;
  }
  return result;
}

View reshape(const View& view, const Dims& shape) {
  if (std::optional<View> reshaped = reshape_in_place(view, shape)) return std::move(*reshaped);
  fail("shape {} with strides {} cannot be seen as {} without a copy, which reshape would make",
       format_dims(view.shape), format_dims(view.strides), format_dims(shape));
}

std::optional<View> reshape_in_place(const View& view, const Dims& asked) {
  const std::int64_t elements = element_count(view.shape);
  const Dims shape = fitted_shape(asked, elements);
  if (elements == 0 && shape == view.shape) return view;
  if (elements == 0 || view.shape.empty()) return dense_view(shape, view.offset);

  // From the inside out, each run of memory must be split exactly by some of the new axes.
  const View runs = merge_axes(view);
  Dims strides(shape.size());
  std::size_t axis = shape.size();
  for (std::size_t run = runs.shape.size(); run-- > 0;) {
    std::int64_t covered = 1;
    while (axis > 0 && (covered < runs.shape[run] || shape[axis - 1] == 1)) {
      strides[--axis] = times(covered, runs.strides[run]);
      covered *= shape[axis];
    }
    if (covered != runs.shape[run]) return std::nullopt;
  }
  return View{shape, strides, view.offset};
}

View unfold(View view, std::int64_t axis, std::int64_t size, std::int64_t step) {
  const std::size_t at = wrap(axis, nameable_axes(view));
  const bool scalar = view.shape.empty();
  if (scalar) view = unsqueeze(view, 0);
  if (size < 0 || size > view.shape[at]) {
    fail("a window of {} does not fit an extent of {}", size, view.shape[at]);
  }
  if (step <= 0) fail("the step is {}, and must be positive", step);
  add_axis(view, view.shape.size(), size, view.strides[at]);
  view.shape[at] = checked_add((view.shape[at] - size) / step, 1, "the number of windows");
  view.strides[at] = times(view.strides[at], step);
  if (scalar) remove_axis(view, 0);
  return view;
}

View diagonal(View view, std::int64_t offset, std::int64_t first, std::int64_t second) {
  const std::vector<std::size_t> axes = wrap_all({first, second}, view.shape.size());
  const std::size_t rows = axes[0];
  const std::size_t columns = axes[1];
  const std::int64_t length = offset >= 0
                                  ? std::min(view.shape[rows], view.shape[columns] - offset)
                                  : std::min(view.shape[rows] + offset, view.shape[columns]);
  if (length > 0) advance(view, offset >= 0 ? columns : rows, std::abs(offset));
  add_axis(view, view.shape.size(), std::max<std::int64_t>(length, 0),
           checked_add(view.strides[rows], view.strides[columns], "a stride"));
  remove_axis(view, std::max(rows, columns));
  remove_axis(view, std::min(rows, columns));
  return view;
}

}  // namespace npusim::view_axes
