// Carries plans out without a chip. Each byte of a storage is a number: 16 times that of its
// element, plus its place in it.
#pragma once

#include <rapidcheck.h>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/planner.hpp"

namespace npusim::paper {

inline Dims indices_of(const View& view, std::int64_t base = 0) {
  Dims indices{base + view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    Dims longer;
    for (const std::int64_t start : indices) {
      for (std::int64_t i = 0; i < view.shape[axis]; ++i)
        longer.push_back(start + i * view.strides[axis]);
    }
    indices = longer;
  }
  return indices;
}

inline Dims bytes_of(const Dims& elements, DType dtype) {
  Dims bytes;
  for (const std::int64_t element : elements) {
    for (std::int64_t k = 0; k < element_bytes(dtype); ++k) bytes.push_back(16 * element + k);
  }
  return bytes;
}

inline Dims numbered_from(std::int64_t first, std::int64_t count) {
  return indices_of(dense_view({count}, first));
}

// Where the bytes of a view lie, if it counts from the byte `start`.
inline Dims places_of(View view, DType dtype, std::int64_t start) {
  const std::int64_t size = element_bytes(dtype);
  RC_ASSERT(start % std::min<std::int64_t>(size, 8) == 0);
  for (std::int64_t& stride : view.strides) stride *= size;
  view.shape.push_back(size);
  view.strides.push_back(1);
  view.offset *= size;
  return indices_of(view, start);
}

// Element by element, so that a step that overwrites its own input goes wrong.
inline void run_step(const Step& step, const Dims& from, std::int64_t from_start, Dims& to,
                     std::int64_t to_start) {
  validate_op(step.op, step.dtype);
  const OpShapes shapes = shapes_of(step.op);
  const std::int64_t size = element_bytes(step.dtype);
  RC_ASSERT(from_start + byte_size(shapes.inputs[0], step.dtype) <= std::ssize(from));
  const DType result = output_dtype(step.op, step.dtype);
  const View dense = dense_view(shapes.result);
  const Dims read = places_of(shapes.read.value_or(dense), step.dtype, from_start);
  const Dims written = places_of(shapes.written.value_or(dense), result, to_start);
  for (std::int64_t i = 0; i < std::ssize(written); ++i) {
    const std::int64_t place = i % element_bytes(result);
    const std::int64_t first = i / element_bytes(result) * size;
    if (result == step.dtype) {
      to.at(written[i]) = from.at(read.at(i));
      continue;
    }
    RC_ASSERT(from.at(read.at(first + size - 1)) == from.at(read.at(first)) + size - 1);
    to.at(written[i]) = from.at(read.at(first)) + place;
  }
}

// `result` is the destination's storage, which may be `source` itself.
inline void carry_out(const Plan& plan, const CopyRequest& request, const Dims& source,
                      Dims& result) {
  const Dims* input = &source;
  std::int64_t start = plan.base * element_bytes(request.src.dtype);
  Dims workspace;
  for (const Step& step : plan.steps) {
    if (&step == &plan.steps.back()) {
      return run_step(
          step, *input, start, result,
          request.dst ? request.dst->view.offset * element_bytes(request.dst->dtype) : 0);
    }
    Dims next(byte_size(output_shape(step.op), output_dtype(step.op, step.dtype)), -1);
    run_step(step, *input, start, next, 0);
    workspace = next;
    input = &workspace;
    start = 0;
  }
}

// The elements of the destination's storage, once the source's are copied into it.
inline Dims elements_after(const CopyRequest& request, Dims storage) {
  const View& dst = request.dst->view;
  const Dims read = indices_of(broadcast_view(request.src.view, dst.shape));
  const Dims written = indices_of(dst);
  for (std::size_t i = 0; i < written.size(); ++i) storage.at(written[i]) = read.at(i);
  return storage;
}

inline bool moves_the_right_bytes(const Plan& plan, const CopyRequest& request) {
  const TensorLayout& src = request.src;
  const DType dtype = request.dst ? request.dst->dtype : src.dtype;
  const std::int64_t count =
      request.dst ? request.dst->storage_elements : element_count(src.view.shape);
  const bool is_alias = plan.steps.empty() && !request.dst;
  const Dims before = numbered_from(is_alias ? plan.base : -count, count);
  Dims result = bytes_of(before, dtype);
  carry_out(plan, request, bytes_of(numbered_from(0, src.storage_elements), src.dtype), result);
  return result ==
         bytes_of(request.dst ? elements_after(request, before) : indices_of(src.view), dtype);
}

}  // namespace npusim::paper
