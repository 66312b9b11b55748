#include "testbench/run/lower_bound.hpp"

#include <algorithm>
#include <cstdlib>

#include "host_rt/planners/axes.hpp"
#include "kernels/op_views.hpp"

namespace npusim {
namespace {

// How many of the view's elements can be picked so that they lie `gap` or more apart. With a gap
// of 1 that is all its distinct elements, unless axes interleave; it never counts too many.
std::int64_t elements_apart(const View& view, std::int64_t gap) {
  View kept = kept_axes(view);
  for (std::int64_t& stride : kept.strides) stride = std::abs(stride);
  const Dims order = falling_stride_order(kept);
  std::int64_t count = 1;
  std::int64_t span = 0;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const std::int64_t skip = (span + gap - 1) / kept.strides[*axis] + 1;
    const std::int64_t steps = (kept.shape[*axis] - 1) / skip;
    count *= steps + 1;
    span += steps * skip * kept.strides[*axis];
  }
  return count;
}

// Elements that the operator cannot do without, as a view of its first input.
View needed_input(const Op& op) {
  return std::visit(
      [&](const auto& chosen) {
        if constexpr (requires { source_view(chosen); }) {
          return source_view(chosen);
        } else if constexpr (requires { chosen.src; }) {
          return chosen.src;
        } else {
          return dense_view(
              {std::min(element_count(input_shapes(op).front()), element_count(output_shape(op)))});
        }
      },
      op);
}

double bytes_of(std::int64_t elements, DType dtype) {
  return static_cast<double>(elements) * static_cast<double>(element_bytes(dtype));
}

TimeFloor launch_floor(const View& read, DType dtype, double written_bytes, bool may_hit_l2,
                       const Chip& chip) {
  if (written_bytes == 0 || element_count(read.shape) == 0) return {};
  const double read_bytes = bytes_of(elements_apart(read, 1), dtype);
  const std::int64_t line_elements = chip.l2_line_bytes / element_bytes(dtype);
  const double line_bytes =
      static_cast<double>(line_elements) * bytes_of(elements_apart(read, line_elements), dtype);
  const double l2_bytes = chip.l2_mib * mib;
  // L2 writes back, so a result that fits there need not reach HBM.
  const double hbm_bytes =
      std::max(std::max(read_bytes, line_bytes) - (may_hit_l2 ? l2_bytes : 0), 0.0) +
      std::max(written_bytes - l2_bytes, 0.0);
  const auto port_cycles = [&](double bytes, std::int64_t bytes_per_cycle) {
    return bytes / static_cast<double>(chip.vector_cores * bytes_per_cycle);
  };
  const double cycles_per_ns = chip.clock_mhz / 1e3;
  return {(chip.firmware_task_start_ns + chip.firmware_block_start_ns) * cycles_per_ns,
          std::max({hbm_bytes / chip.hbm_gb_per_s * cycles_per_ns,
                    (read_bytes + written_bytes) / chip.l2_gb_per_s * cycles_per_ns,
                    port_cycles(read_bytes, chip.dma_load_bytes_per_cycle),
                    port_cycles(written_bytes, chip.dma_store_bytes_per_cycle)})};
}

bool source_may_hit_l2(const Conditions& conditions) {
  return conditions.l2 == L2State::warm || conditions.transfers;
}

}  // namespace

TimeFloor plan_floor(const Plan& plan, const Chip& chip, const Conditions& conditions) {
  TimeFloor total;
  bool may_hit_l2 = source_may_hit_l2(conditions);
  for (const auto& [op, dtype] : plan.steps) {
    if (std::holds_alternative<op::DeviceCopy>(op)) continue;
    const TimeFloor step = launch_floor(
        needed_input(op), dtype, bytes_of(element_count(output_shape(op)), output_dtype(op, dtype)),
        may_hit_l2, chip);
    total.launch_cycles += step.launch_cycles;
    total.byte_cycles += step.byte_cycles;
    may_hit_l2 = true;
  }
  return total;
}

TimeFloor request_floor(const CopyRequest& request, const Chip& chip,
                        const Conditions& conditions) {
  const TensorLayout& src = request.src;
  if (!request.dst && (is_private(src.format) || is_contiguous(src.view))) return {};
  const TensorLayout& result = request.dst ? *request.dst : src;
  return launch_floor(is_private(src.format) ? dense_view(src.view.shape) : src.view, src.dtype,
                      bytes_of(element_count(result.view.shape), result.dtype),
                      source_may_hit_l2(conditions), chip);
}

}  // namespace npusim
