#include "host_rt/planners/tuned/any_step.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "host_rt/planners/tuned/estimate.hpp"
#include "host_rt/planners/tuned/modes_950.hpp"
#include "kernels/lib/ai_cpu_route.hpp"
#include "kernels/lib/lines.hpp"
#include "kernels/vendor/as_strided/modes.hpp"

namespace npusim::tuned {
namespace {

Outline outline_of(const Step& step, const Outliner& outliner, const Chip& chip) {
  const bool usual = kernels::is_core_type(step.dtype, chip);
  const bool strided = kernels::is_strided_core_type(step.dtype, chip);
  const Outline ai_cpu;
  return std::visit(
      Overloaded{
          [&](const op::Slice& slice) {
            return usual ? outliner.slice(byte_size(slice.input, step.dtype)) : ai_cpu;
          },
          [&](const op::Transpose&) { return usual ? outliner.transpose() : ai_cpu; },
          [&](const op::StridedSlice&) { return strided ? outliner.strided_slice() : ai_cpu; },
          [&](const op::AsStrided&) { return strided ? outliner.as_strided() : ai_cpu; },
          [&](const op::BroadcastTo&) {
            return kernels::is_broadcast_core_type(step.dtype, chip) ? outliner.broadcast_to()
                                                                     : ai_cpu;
          },
          [&](const op::ViewCopy& copy) {
            return usual && is_contiguous(copy.src) ? outliner.view_copy() : ai_cpu;
          },
          [&](const op::TensorMove&) {
            const Outline move = outliner.tensor_move();
            return usual || step.dtype == DType::float64 || move.route == Route::dma ? move
                                                                                     : ai_cpu;
          },
          [&](const op::Cast& cast) {
            return kernels::casts_on_cores(step.dtype, cast.to_dtype, chip) ? outliner.cast()
                                                                            : ai_cpu;
          },
          [](const op::DeviceCopy&) { return Outline{.route = Route::dma}; },
          [&](const auto&) -> Outline {
            fail("{} is in no plan of the vendor's", op_name(step.op));
          }},
      step.op);
}

}  // namespace

StepEstimate estimate_step(const Step& step, bool src_in_l2, const Chip& chip) {
  const OpShapes shapes = shapes_of(step.op);
  const View dense = dense_view(shapes.result);
  const View& view = shapes.written ? *shapes.written : shapes.read ? *shapes.read : dense;
  const std::int64_t size =
      std::max(element_bytes(step.dtype), element_bytes(shapes.result_dtype.value_or(step.dtype)));
  const std::vector<kernels::Loop> loops = kernels::loops_of(view, dense, size);
  const bool merges_all = !std::holds_alternative<op::AsStrided>(step.op);
  kernels::Box elements(size);
  for (const kernels::Loop& loop :
       merges_all ? kernels::merged(loops) : kernels::lightly_merged(loops)) {
    elements.add(loop);
  }
  const auto bytes = static_cast<double>(size * elements.bursts());
  const double lines = shapes.written ? bytes / static_cast<double>(chip.l2_line_bytes)
                                      : kernels::lines_read(elements, chip.l2_line_bytes);
  const Outline outline = outline_of(step, Outliner(elements, chip), chip);
  const double ns = estimate_ns(outline, size, {bytes, lines, src_in_l2}, chip);
  return {outline, estimate_950_ns(step, chip).value_or(ns)};
}

}  // namespace npusim::tuned
