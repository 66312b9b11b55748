// The planners that hand a whole view to one kernel: `as-strided` and `fused`.
#include <fmt/format.h>

#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"

namespace npusim {
namespace {

// Views inside a step count from where the step starts.
View from_start(const View& view) { return {view.shape, view.strides}; }

// Leaves out the axes along which the source repeats itself.
ViewPair without_repeats(ViewPair copy) {
  for (std::size_t axis = 0; axis < copy.src.shape.size(); ++axis) {
    if (copy.src.strides[axis] == 0) copy.src.shape[axis] = copy.dst.shape[axis] = 1;
  }
  return copy;
}

// FusedCopy has no cast, so Cast runs over the source's distinct elements, packed. A side that
// lies in that order already needs no pass of its own.
std::vector<Step> fused_with_cast(const ViewPair& copy, DType from, DType to) {
  const bool src_is_packed = is_dense_in_some_order(kept_axes(copy.src));
  const View middle =
      packed_view(copy.src, falling_stride_order(src_is_packed ? copy.src : copy.dst));
  const ViewPair read = simplified_copy(without_repeats({copy.src, middle}));
  const ViewPair write = simplified_copy({middle, copy.dst});
  std::vector<Step> steps;
  if (!is_plain_move(read)) steps.push_back({op::FusedCopy{read.src, read.dst}, from});
  steps.push_back({op::Cast{{element_count(read.src.shape)}, to}, from});
  if (!is_plain_move(write)) steps.push_back({op::FusedCopy{write.src, write.dst}, to});
  return steps;
}

// The DMA engine starts sooner than any kernel, and TensorMove hands it the small plain copies.
bool suits_dma(const op::FusedCopy& copy, DType dtype, const Chip& chip) {
  return is_plain_move({copy.src, copy.dst}) &&
         byte_size(copy.dst.shape, dtype) <= chip.link_small_copy_bytes;
}

}  // namespace

Plan plan_as_strided(const CopyRequest& request, const Chip& /*chip*/) {
  const TensorLayout& src = request.src;
  const Step gather{op::AsStrided{src.view.shape, src.view.strides}, src.dtype};
  Plan plan{.base = src.view.offset, .rule = "no optimizer"};
  if (!request.dst) {
    plan.steps = {gather};
    return plan;
  }
  const TensorLayout& dst = *request.dst;
  View read = from_start(src.view);
  if (src.dtype != dst.dtype) {
    if (!is_contiguous(src.view)) plan.steps.push_back(gather);
    plan.steps.push_back({op::Cast{src.view.shape, dst.dtype}, src.dtype});
    read = dense_view(src.view.shape);
  }
  // ViewCopy leaves any source but a dense one to the AI CPU.
  read = broadcast_view(read, dst.view.shape);
  if (!is_contiguous(read)) {
    plan.steps.push_back({op::AsStrided{read.shape, read.strides}, dst.dtype});
    if (is_contiguous(dst.view)) return plan;
    read = dense_view(read.shape);
  }
  plan.steps.push_back({op::ViewCopy{read, from_start(dst.view)}, dst.dtype});
  return plan;
}

Plan plan_fused_copy(const CopyRequest& request, const Chip& /*chip*/) {
  const TensorLayout& src = request.src;
  const std::int64_t base = src.view.offset;
  if (!request.dst && is_contiguous(src.view)) return {.base = base, .rule = "contiguous"};

  const View dst = request.dst ? from_start(request.dst->view) : dense_view(src.view.shape);
  const ViewPair copy = simplified_copy({broadcast_view(from_start(src.view), dst.shape), dst});
  if (request.dst && request.dst->dtype != src.dtype) {
    return {base, fused_with_cast(copy, src.dtype, request.dst->dtype),
            "cast of the packed source"};
  }
  if (request.dst && request.aliasing == Aliasing::same_address && copy.src == copy.dst) {
    return {.base = base, .rule = "already in place"};
  }
  return {base, {{op::FusedCopy{copy.src, copy.dst}, src.dtype}}, "one pass"};
}

Plan plan_fused(const CopyRequest& request, const Chip& chip) {
  Plan plan = plan_fused_copy(request, chip);
  for (Step& step : plan.steps) {
    const auto* copy = std::get_if<op::FusedCopy>(&step.op);
    if (copy == nullptr || !suits_dma(*copy, step.dtype, chip)) continue;
    step.op = op::TensorMove{copy->dst.shape};
    plan.rule += ", for which TensorMove is cheaper";
  }
  return plan;
}

}  // namespace npusim
