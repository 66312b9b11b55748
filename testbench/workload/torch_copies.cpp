#include "testbench/workload/torch_copies.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "testbench/workload/expression/view_axes.hpp"

namespace npusim {
namespace {

using Pieces = std::vector<Piece>;

// Each axis that is rolled doubles the pieces.
constexpr std::size_t max_rolled_axes = 8;

std::int64_t sole_factor(const Dims& argument) {
  if (argument.size() != 1 || argument[0] < 1) fail("expected one positive number");
  return argument[0];
}

// Splits the last axes as `extents` says, and puts the parts in `order`.
Pieces regroup(const View& view, std::size_t axes, const Dims& extents, const Dims& order) {
  if (view.shape.size() < axes) fail("the operand has too few axes");
  Dims shape(view.shape.begin(), view.shape.end() - axes);
  const std::int64_t leading = std::ssize(shape);
  Dims whole_order(leading);
  std::iota(whole_order.begin(), whole_order.end(), 0);
  shape.insert(shape.end(), extents.begin(), extents.end());
  for (const std::int64_t axis : order) whole_order.push_back(leading + axis);
  return {{view_axes::permute(view_axes::reshape(view, shape), whole_order)}};
}

Pieces shuffle_pixels(const View& x, const std::vector<Dims>& arguments) {
  const std::int64_t r = sole_factor(arguments[0]);
  return regroup(x, 3, {-1, r, r, view_axes::extent(x, -2), view_axes::extent(x, -1)},
                 {0, 3, 1, 4, 2});
}

Pieces unshuffle_pixels(const View& x, const std::vector<Dims>& arguments) {
  const std::int64_t r = sole_factor(arguments[0]);
  return regroup(x, 2, {view_axes::extent(x, -2) / r, r, view_axes::extent(x, -1) / r, r},
                 {1, 3, 0, 2});
}

Pieces shuffle_channels(const View& x, const std::vector<Dims>& arguments) {
  const std::int64_t groups = sole_factor(arguments[0]);
  Dims shape = x.shape;
  const std::int64_t channels = view_axes::extent(x, 1);
  shape[1] = channels / groups;
  shape.insert(shape.begin() + 1, groups);
  return {{view_axes::transpose(view_axes::reshape(x, shape), 1, 2)}};
}

Pieces flip_axes(const View& x, const std::vector<Dims>& arguments) {
  return {{view_axes::flip(x, arguments[0])}};
}

Pieces repeat_axes(const View& x, const std::vector<Dims>& arguments) {
  const Dims& repeats = arguments[0];
  const std::int64_t added = std::ssize(repeats) - std::ssize(x.shape);
  if (added < 0) fail("there are fewer repeats than axes");
  View from{.offset = x.offset};
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    if (extent == 1) return;
    from.shape.push_back(extent);
    from.strides.push_back(stride);
  };
  for (std::int64_t axis = 0; axis < std::ssize(repeats); ++axis) {
    add_axis(repeats[axis], 0);
    if (axis >= added) add_axis(x.shape[axis - added], x.strides[axis - added]);
  }
  return {{from}};
}

Pieces roll_axes(const View& x, const std::vector<Dims>& arguments) {
  const Dims& shifts = arguments[0];
  const bool flat = arguments.size() < 2 || arguments[1].empty();
  const Dims axes = flat ? Dims{0} : arguments[1];
  if (shifts.size() != axes.size()) fail("there is not one shift an axis");
  // Without a flat view to cut, or with too many pieces, one pass over the operand stands for it.
  if ((flat && !is_contiguous(x)) || axes.size() > max_rolled_axes) return {{x}};
  const View whole = flat ? dense_view({element_count(x.shape)}, x.offset) : x;
  std::map<std::size_t, std::int64_t> shift_of;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = view_axes::wrap(axes[index], whole.shape.size());
    shift_of[axis] = (shift_of[axis] + shifts[index] % whole.shape[axis]) % whole.shape[axis];
  }
  Pieces pieces{{whole, dense_view(whole.shape)}};
  for (const auto& [axis, shift] : shift_of) {
    if (shift == 0) continue;
    Pieces halves;
    for (const auto& [from, into] : pieces) {
      halves.push_back({view_axes::slice(from, axis, {.start = -shift}),
                        view_axes::slice(*into, axis, {.stop = shift})});
      halves.push_back({view_axes::slice(from, axis, {.stop = -shift}),
                        view_axes::slice(*into, axis, {.start = shift})});
    }
    pieces = std::move(halves);
  }
  return pieces;
}

}  // namespace

std::optional<CopyRequest> copy_for_operand(const TensorLayout& operand) {
  if (is_contiguous(operand.view)) return std::nullopt;
  return CopyRequest{.src = operand};
}

std::optional<CopyRequest> copy_for_result(const TensorLayout& written) {
  // A fill may be given an expanded view, and writes each element once.
  TensorLayout distinct = written;
  View& view = distinct.view;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = std::min<std::int64_t>(view.shape[axis], 1);
  }
  if (is_contiguous(view)) return std::nullopt;
  return CopyRequest{.src = dense_layout(written.dtype, view.shape), .dst = distinct};
}

std::optional<CopyRequest> copy_between(const TensorLayout& source, const TensorLayout& written) {
  const std::int64_t elements = element_count(written.view.shape);
  if (elements == 0) return std::nullopt;
  if (is_contiguous(written.view) && element_count(source.view.shape) == elements) {
    const bool casts = source.dtype != written.dtype;
    if (casts && is_contiguous(source.view)) return std::nullopt;
    if (!casts && !is_contiguous(source.view)) return copy_for_operand(source);
    return CopyRequest{.src = source, .dst = dense_layout(written.dtype, source.view.shape)};
  }
  return CopyRequest{.src = source, .dst = written};
}

bool shows_as_move(std::string_view name, const std::vector<Dims>& shapes, std::int64_t axis) {
  if (name == "cat" && shapes.size() > 1) {
    const bool last = axis == -1 || axis == std::ssize(shapes[0]) - 1;
    return !last || std::ranges::count(shapes, shapes[0]) != std::ssize(shapes);
  }
  return name == "stack" || name == "constant_pad_nd" || name == "im2col" || name == "diag_embed" ||
         name == "block_diag" || name.starts_with("reflection_pad") ||
         name.starts_with("replication_pad");
}

std::optional<std::vector<Piece>> rearranged_pieces(std::string_view name, const View& operand,
                                                    const std::vector<Dims>& arguments) {
  static const std::map<std::string_view, Pieces (*)(const View&, const std::vector<Dims>&)> rules{
      {"channel_shuffle", shuffle_channels},
      {"flip", flip_axes},
      {"pixel_shuffle", shuffle_pixels},
      {"pixel_unshuffle", unshuffle_pixels},
      {"repeat", repeat_axes},
      {"roll", roll_axes}};
  const auto rule = rules.find(name);
  if (rule == rules.end()) return std::nullopt;
  if (element_count(operand.shape) == 0) return Pieces{};
  if (arguments.empty()) fail("its arguments are missing");
  return rule->second(operand, arguments);
}

}  // namespace npusim
