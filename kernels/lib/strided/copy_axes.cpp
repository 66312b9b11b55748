#include "kernels/lib/strided/copy_axes.hpp"

namespace npusim::kernels {
namespace {

bool continues(const CopyAxis& inner, const CopyAxis& outer) {
  return outer.src == inner.src * inner.split.size && outer.dst == inner.dst * inner.split.size;
}

}  // namespace

CopyPlan merged_axes(const CopyJob& job, std::int64_t element_bytes) {
  CopyPlan plan{.src_offset = job.src.offset * element_bytes,
                .dst_offset = job.dst.offset * element_bytes};
  plan.all_axes[0] = {.split = {element_bytes}, .src = 1, .dst = 1};
  for (std::size_t k = 0; k < job.dst.shape.size(); ++k) {
    const std::int64_t size = job.dst.shape[k];
    if (size == 1) continue;
    CopyAxis axis{.split = {size},
                  .src = job.src.strides[k] * element_bytes,
                  .dst = job.dst.strides[k] * element_bytes};
    if (axis.dst < 0) {
      // Walking the axis backwards on both sides copies the same elements.
      plan.src_offset += (size - 1) * axis.src;
      plan.dst_offset += (size - 1) * axis.dst;
      axis.src = -axis.src;
      axis.dst = -axis.dst;
    }
    plan.all_axes.at(plan.rank++) = axis;
  }

  const std::span unmerged = plan.axes().subspan(1);
  std::ranges::sort(unmerged, {}, &CopyAxis::dst);
  plan.rank = 1;
  for (const CopyAxis axis : unmerged) {
    CopyAxis& inner = plan.axes().back();
    if (continues(inner, axis)) {
      inner.split.size *= axis.split.size;
    } else {
      plan.all_axes[plan.rank++] = axis;
    }
  }
  return plan;
}

}  // namespace npusim::kernels
