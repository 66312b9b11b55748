#include "host_rt/planners/tuned/move.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/tuned/estimate.hpp"
#include "host_rt/planners/tuned/modes_950.hpp"
#include "kernels/lib/ai_cpu_route.hpp"
#include "kernels/lib/lines.hpp"
#include "kernels/lib/strided/tiler_950.hpp"

namespace npusim::tuned {
namespace {

// From here on a row has 32 elements of any size, which is all that a kernel's choice of path asks.
constexpr std::int64_t long_row_bytes = 32 * widest_element_bytes;

// Whether one side fills memory without gaps, in the order of the loops. Repeats are passed over.
bool is_packed(const Box& box, std::int64_t Loop::* side) {
  std::int64_t bytes = box.bytes;
  for (const Loop& loop : box.loops()) {
    if (loop.*side == 0) continue;
    if (loop.*side != bytes) return false;
    bytes *= loop.count;
  }
  return true;
}

// The same move backwards, and so in the order of its source.
Box in_source_order(const Box& box) {
  Box back = box.reversed();
  back.merge();
  return back;
}

// Outermost first, in elements.
View view_of(const Box& elements, std::int64_t Loop::* side) {
  View view{Dims(std::max<std::size_t>(elements.loops().size(), 1), 1)};
  view.strides = view.shape;
  std::size_t axis = view.shape.size();
  for (const Loop& loop : elements.loops()) {
    view.shape[--axis] = loop.count;
    view.strides[axis] = loop.*side / elements.bytes;
  }
  return view;
}

// The dense tensor within the storage that a view is a slice of.
struct Enclosure {
  std::int64_t base_bytes = 0;
  std::int64_t bytes = 0;
  Box axes{0};  // `src` is the view's stride, and `dst` the tensor's
};

// The tensor need not start with the storage, so it fits wherever the storage has room for it.
std::optional<Enclosure> enclosure_of(const Move& move, const Box& elements, bool may_step) {
  const std::int64_t size = elements.bytes;
  const std::span loops = elements.loops();
  Enclosure found;
  std::int64_t pitch = 0;
  for (const Loop& loop : std::views::reverse(loops)) {
    pitch = may_step && &loop == &loops.front() ? size : std::gcd(pitch, loop.src);
    if (loop.src <= 0 || (!may_step && pitch != loop.src)) return std::nullopt;
    if (found.bytes == 0) found.bytes = (loop.count - 1) * loop.src + pitch;
    found.axes.add({loop.count, loop.src, pitch});
  }
  found.base_bytes = std::min(move.src_offset, round_down(move.src_bytes, size) - found.bytes);
  std::int64_t outer_pitch = found.bytes;
  std::int64_t start = move.src_offset - found.base_bytes;
  for (const Loop& axis : found.axes.loops()) {
    if (start + (axis.count - 1) * axis.src >= outer_pitch) return std::nullopt;
    outer_pitch = axis.dst;
    start %= outer_pitch;
  }
  return found.base_bytes >= 0 ? std::optional(found) : std::nullopt;
}

op::StridedSlice slice_of(const Move& move, const Enclosure& tensor, std::int64_t size) {
  op::StridedSlice slice;
  std::int64_t outer_pitch = tensor.bytes;
  std::int64_t start = move.src_offset - tensor.base_bytes;
  const auto add_axis = [&](const Loop& axis) {
    slice.input.push_back(outer_pitch / axis.dst);
    slice.begin.push_back(start / axis.dst);
    slice.step.push_back(axis.src / axis.dst);
    slice.end.push_back(slice.begin.back() + (axis.count - 1) * slice.step.back() + 1);
    outer_pitch = axis.dst;
    start %= outer_pitch;
  };
  std::ranges::for_each(tensor.axes.loops(), add_axis);
  if (outer_pitch > size || slice.input.empty()) add_axis({1, size, size});
  return slice;
}

// The tensor's own type if all the kernels take it on the cores, or else one of that size that they
// do. None of them looks at the values.
DType carrier(DType dtype, std::int64_t size, const Chip& chip) {
  using enum DType;
  if (element_bytes(dtype) == size && kernels::is_broadcast_core_type(dtype, chip)) return dtype;
  return size == 1 ? uint8 : size == 2 ? float16 : size == 4 ? int32 : int64;
}

bool repeats(const Box& box) { return std::ranges::count(box.loops(), 0, &Loop::src) > 0; }

}  // namespace

std::vector<Way> ways_of(const Move& move, DType dtype, const Chip& chip) {
  const Box& box = move.box;
  std::int64_t addresses =
      widest_element_bytes | box.bytes | move.src_offset | move.dst_offset | move.alignment;
  for (const Loop& loop : box.loops()) addresses |= loop.src | loop.dst;
  const std::int64_t widest = addresses & -addresses;
  const std::int64_t own = std::min(element_bytes(dtype), widest);
  const bool dense_result = move.dst_offset == 0 && is_packed(box, &Loop::dst);
  const Box backwards = in_source_order(box);
  const bool dense_source = !repeats(box) && is_packed(backwards, &Loop::dst);
  const Footprint footprint{static_cast<double>(box.bytes * box.bursts()),
                            kernels::lines_read(box, chip.l2_line_bytes), move.src_in_l2};

  std::vector<Way> ways;
  ways.reserve(12);
  const auto add_ways = [&](std::int64_t size) {
    const Box elements = box.in_elements(size);
    const auto add = [&](Mover mover, const Outline& outline) {
      Way& way = ways.emplace_back(mover, size, estimate_ns(outline, size, footprint, chip));
      if (!kernels::has_950_modes(chip)) return;
      way.ns = estimate_950_ns(step_of(move, way, dtype, chip).step, chip).value_or(way.ns);
    };
    const Outliner outline(elements, chip);
    if (!dense_result) {
      const Box written = backwards.in_elements(size);
      return add(Mover::view_copy, dense_source ? Outliner(written, chip).view_copy() : Outline{});
    }
    // Smaller elements open other modes of AsStrided, and only slow the other kernels.
    if (size != own && size != widest) return add(Mover::as_strided, outline.as_strided());
    if (box.loops().empty()) {
      add(Mover::tensor_move, outline.tensor_move());
      if (box.bytes <= chip.link_small_copy_bytes || box.bytes == size) return;
    }
    if (repeats(box)) {
      if (is_packed(box, &Loop::src)) add(Mover::broadcast_to, outline.broadcast_to());
    } else if (dense_source && !box.loops().empty()) {
      add(Mover::transpose, outline.transpose());
    } else {
      if (const auto tensor = enclosure_of(move, elements, false))
        add(Mover::slice, outline.slice(tensor->bytes));
      if (enclosure_of(move, elements, true)) add(Mover::strided_slice, outline.strided_slice());
    }
    add(Mover::as_strided, outline.as_strided());
  };
  add_ways(own);
  for (std::int64_t size = widest; size > 0; size /= 2) {
    if (size != own && (size == widest || box.bytes < long_row_bytes)) add_ways(size);
  }
  return ways;
}

PlacedStep step_of(const Move& move, const Way& way, DType dtype, const Chip& chip) {
  const std::int64_t size = way.element_bytes;
  const Box elements = move.box.in_elements(size);
  View read = view_of(elements, &Loop::src);
  const auto placed = [&](Op op, std::int64_t base_bytes) {
    return PlacedStep{{std::move(op), carrier(dtype, size, chip)}, base_bytes};
  };
  switch (way.mover) {
    case Mover::tensor_move: return placed(op::TensorMove{read.shape}, move.src_offset);
    case Mover::as_strided: return placed(op::AsStrided{read.shape, read.strides}, move.src_offset);
    case Mover::slice:
    case Mover::strided_slice: {
      const Enclosure tensor = enclosure_of(move, elements, way.mover != Mover::slice).value();
      op::StridedSlice slice = slice_of(move, tensor, size);
      if (way.mover != Mover::slice) return placed(std::move(slice), tensor.base_bytes);
      read.shape.resize(slice.input.size(), 1);
      return placed(op::Slice{slice.input, slice.begin, read.shape}, tensor.base_bytes);
    }
    case Mover::transpose: {
      const Dims order = falling_stride_order(read);
      return placed(op::Transpose{reordered(read, order).shape, inverse_permutation(order)},
                    move.src_offset);
    }
    case Mover::broadcast_to:
      return placed(op::BroadcastTo{unrepeated_shape(read), read.shape}, move.src_offset);
    case Mover::view_copy: break;
  }
  // The kernel wants its source's axes in their own order.
  const Dims order = falling_stride_order(read);
  View written = reordered(view_of(elements, &Loop::dst), order);
  written.offset = move.dst_offset / size;
  return placed(op::ViewCopy{reordered(read, order), written}, move.src_offset);
}

}  // namespace npusim::tuned
