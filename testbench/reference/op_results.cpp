#include "testbench/reference/op_results.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace npusim::reference {
namespace {

View permuted(const View& view, const Dims& perm) {
  View result = view;
  for (std::size_t axis = 0; axis < perm.size(); ++axis) {
    result.shape[axis] = view.shape[perm[axis]];
    result.strides[axis] = view.strides[perm[axis]];
  }
  return result;
}

View sliced(const Dims& input, const Dims& offsets, const Dims& size) {
  View view = dense_view(input);
  view.shape = size;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    view.offset += offsets[axis] * view.strides[axis];
  }
  return view;
}

View stepped(const op::StridedSlice& op) {
  View view = dense_view(op.input);
  for (std::size_t axis = 0; axis < op.input.size(); ++axis) {
    const std::int64_t extent = op.input[axis];
    // A step beyond the extent selects what a step of the extent does, and cannot overflow.
    const std::int64_t step = std::clamp(op.step[axis], -extent - 1, extent + 1);
    const auto resolve = [&](std::int64_t index) {
      if (index < 0) index += extent;
      return step > 0 ? std::clamp<std::int64_t>(index, 0, extent)
                      : std::clamp<std::int64_t>(index, -1, extent - 1);
    };
    const std::int64_t begin = resolve(op.begin[axis]);
    const std::int64_t end = resolve(op.end[axis]);
    const std::int64_t length = std::max<std::int64_t>(step > 0 ? end - begin : begin - end, 0);
    view.shape[axis] = ceil_div(length, std::abs(step));
    view.offset += begin * view.strides[axis];
    view.strides[axis] *= step;
  }
  return view;
}

View in_order_of(const View& dst, const View& src) {
  return Footprint(dst).in_same_order(broadcast(src, dst.shape));
}

}  // namespace

View broadcast(const View& view, const Dims& shape) {
  View result{shape, Dims(shape.size(), 0), view.offset};
  for (std::size_t back = 1; back <= std::min(shape.size(), view.shape.size()); ++back) {
    if (view.shape[view.shape.size() - back] != 1) {
      result.strides[shape.size() - back] = view.strides[view.shape.size() - back];
    }
  }
  return result;
}

ElementsPtr op_result(const Op& op, const ArrayPtr& source, FloatOverflow overflow) {
  const auto view = [&](const View& of) { return viewed(source, of); };
  return std::visit(
      Overloaded{
          [&](const op::Transpose& o) { return view(permuted(dense_view(o.input), o.perm)); },
          [&](const op::Slice& o) { return view(sliced(o.input, o.offsets, o.size)); },
          [&](const op::StridedSlice& o) { return view(stepped(o)); },
          [&](const op::BroadcastTo& o) { return view(broadcast(dense_view(o.input), o.output)); },
          [&](const op::AsStrided& o) { return view({o.size, o.strides, o.offset}); },
          [&](const op::ViewCopy& o) { return view(in_order_of(o.dst, o.src)); },
          [&](const op::FusedCopy& o) { return view(in_order_of(o.dst, o.src)); },
          [&](const op::TensorMove&) { return ElementsPtr(source); },
          [&](const op::DeviceCopy&) { return ElementsPtr(source); },
          [&](const op::Cast& o) { return converted(source, o.to_dtype, overflow); },
          [&](const op::TransData& o) { return trans_data_result(o, source); },
          [&](const op::MatMul& o) { return mat_mul_result(o, source); },
          [&](const op::ReduceSum& o) { return reduce_sum_result(o, source); },
          [&](const op::SliceTranspose& o) {
            return view(permuted(sliced(o.input, o.offsets, o.size), o.perm));
          }},
      op);
}

}  // namespace npusim::reference
