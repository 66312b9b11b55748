#include "kernels/lib/strided/copy_axes.hpp"

#include "base/error.hpp"

namespace npusim::kernels {
namespace {

bool continues(const CopyAxis& inner, const CopyAxis& outer) {
  return inner.padding == 0 && outer.src == inner.src * inner.split.size &&
         outer.dst == inner.dst * inner.split.size && outer.padding <= INT32_MAX / inner.split.size;
}

}  // namespace

CopyPlan merged_axes(const CopyJob& job, std::int64_t element_bytes) {
  CopyPlan plan{.src_offset = job.src.offset * element_bytes,
                .dst_offset = job.dst.offset * element_bytes};
  plan.all_axes[0] = {.split = {element_bytes}, .src = 1, .dst = 1};
  for (std::size_t k = 0; k < job.dst.shape.size(); ++k) {
    const std::int64_t size = job.dst.shape[k];
    if (size == 1) continue;
    const std::int64_t padding = job.padding.empty() ? 0 : job.padding[k];
    if (padding > INT32_MAX) fail("cannot pad an axis with {} elements", padding);
    CopyAxis axis{.split = {size},
                  .src = job.src.strides[k] * element_bytes,
                  .dst = job.dst.strides[k] * element_bytes,
                  .padding = static_cast<std::int32_t>(padding)};
    if (axis.dst < 0) {
      // Walking the axis backwards on both sides copies the same elements.
      plan.src_offset += (size - 1) * axis.src;
      plan.dst_offset += (size - 1) * axis.dst;
      axis.src = -axis.src;
      axis.dst = -axis.dst;
    }
    plan.padded = plan.padded || padding > 0;
    plan.all_axes.at(plan.rank++) = axis;
  }

  const std::span unmerged = plan.axes().subspan(1);
  std::ranges::sort(unmerged, {}, &CopyAxis::dst);
  plan.rank = 1;
  for (const CopyAxis axis : unmerged) {
    CopyAxis& inner = plan.axes().back();
    if (continues(inner, axis)) {
      inner.padding = static_cast<std::int32_t>(axis.padding * inner.split.size);
      inner.split.size *= axis.split.size;
    } else {
      plan.all_axes[plan.rank++] = axis;
    }
  }
  return plan;
}

}  // namespace npusim::kernels
