// How the vendor copies into a view.
#include <algorithm>

#include "base/error.hpp"
#include "host_rt/planners/axes.hpp"
#include "host_rt/planners/stock.hpp"

namespace npusim {
namespace {

bool same_shape_or_single(const Dims& a, const Dims& b) {
  return a == b || (element_count(a) == 1 && element_count(b) == 1);
}

void append_contiguous_write(Plan& plan, const CopyRequest& request, const Chip& chip) {
  const TensorLayout& y = *request.dst;
  if (!plan.steps.empty()) {
    // The vendor's kernels on such chips store whole blocks, which may pass the end of y.
    const bool ends_with_storage = reach(y.view).last + 1 == y.storage_elements;
    if (!chip.dma_unaligned && !ends_with_storage) {
      plan.steps.push_back({op::DeviceCopy{y.view.shape}, y.dtype});
      plan.rule += "; device copy, as the chip has no unaligned moves";
    }
  } else if (request.aliasing == Aliasing::same_address) {
    plan.rule += "; already in place";
  } else {
    plan.steps.push_back({op::TensorMove{y.view.shape}, y.dtype});
    plan.rule += "; contiguous destination";
  }
}

// `x` has the destination's shape: it is the plan's result, or the source if there are no steps.
void append_view_copy(Plan& plan, const View& x, const CopyRequest& request, const Chip& chip) {
  const TensorLayout& y = *request.dst;
  if (is_contiguous(x) && is_contiguous(y.view)) {
    append_contiguous_write(plan, request, chip);
  } else if (is_contiguous(x) && std::ranges::count(y.view.strides, 0) == 0 &&
             is_dense_in_some_order(y.view)) {
    const View kept = kept_axes(y.view);
    plan.steps.push_back({op::Transpose{kept.shape, falling_stride_order(kept)}, y.dtype});
    plan.rule += "; permuted destination";
  } else {
    plan.steps.push_back(
        {op::ViewCopy{{x.shape, x.strides}, {y.view.shape, y.view.strides}}, y.dtype});
    plan.rule += "; strided destination";
  }
}

Plan plan_view_copy(const CopyRequest& request, const Chip& chip) {
  if (!request.dst) fail("view_copy needs a destination");
  const TensorLayout& x = request.src;
  const TensorLayout& y = *request.dst;
  if (x.dtype != y.dtype) {
    fail("view_copy needs equal types, and got {} and {}", dtype_name(x.dtype),
         dtype_name(y.dtype));
  }
  if (!same_shape_or_single(x.view.shape, y.view.shape)) {
    fail("view_copy needs equal shapes, and got {} and {}", format_dims(x.view.shape),
         format_dims(y.view.shape));
  }
  Plan plan{.base = x.view.offset, .rule = "view copy"};
  append_view_copy(plan, x.view, request, chip);
  return plan;
}

}  // namespace

Plan plan_cann(const CopyRequest& request, const Chip& chip, const CannRules& rules) {
  const TensorLayout& src = request.src;
  Plan plan = plan_cann_contiguous(src, rules);
  if (!request.dst) return plan;
  const TensorLayout& dst = *request.dst;
  if (src.dtype != dst.dtype) {
    plan.steps.push_back({op::Cast{src.view.shape, dst.dtype}, src.dtype});
    plan.rule += "; cast";
  }
  if (!same_shape_or_single(src.view.shape, dst.view.shape)) {
    plan.steps.push_back({op::BroadcastTo{src.view.shape, dst.view.shape}, dst.dtype});
    plan.rule += "; grown to the destination's shape";
  }
  append_view_copy(plan, dense_view(dst.view.shape), request, chip);
  return plan;
}

Planner cann_planner(std::string name, std::string description, const CannRules& rules) {
  return {std::move(name), std::move(description),
          [rules](const CopyRequest& request, const Chip& chip) {
            return plan_cann(request, chip, rules);
          }};
}

Planner view_copy_planner() { return {"view-copy", "the vendor's view_copy", plan_view_copy}; }

}  // namespace npusim
