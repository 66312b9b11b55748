#include "testbench/run/lower_bound.hpp"

#include <algorithm>
#include <cstdlib>

#include "host_rt/planners/axes.hpp"
#include "kernels/operator.hpp"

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

double bytes_of(std::int64_t elements, DType dtype) {
  return static_cast<double>(elements) * static_cast<double>(element_bytes(dtype));
}

// What one launch cannot avoid.
struct Traffic {
  View read;  // of its first input
  DType dtype;
  double written_bytes = 0;
  double further_read_bytes = 0;  // its other inputs
  bool on_vector_cores = true;    // alone, so that their ports limit it
};

Traffic traffic_of(const Step& step) {
  const OpShapes shapes = shapes_of(step.op);
  Traffic traffic{source_view(step.op), step.dtype,
                  bytes_of(element_count(shapes.result), shapes.result_dtype.value_or(step.dtype))};
  for (std::size_t port = 1; port < shapes.inputs.size(); ++port) {
    traffic.further_read_bytes +=
        bytes_of(element_count(shapes.inputs[port]), input_dtype(step.op, step.dtype, port));
  }
  for (const Kernel& kernel : operator_of(step.op).kernels) {
    for (const KernelVariant& variant : kernel.variants) traffic.on_vector_cores &= !variant.cube;
  }
  return traffic;
}

TimeFloor launch_floor(const Traffic& traffic, bool may_hit_l2, const Chip& chip) {
  const auto& [read, dtype, written_bytes, further_bytes, on_vector_cores] = traffic;
  if (written_bytes == 0 || element_count(read.shape) == 0) return {};
  const double read_bytes = bytes_of(elements_apart(read, 1), dtype) + further_bytes;
  const std::int64_t line_elements = chip.fill_bytes() / element_bytes(dtype);
  const double line_bytes =
      static_cast<double>(line_elements) * bytes_of(elements_apart(read, line_elements), dtype);
  const double l2_bytes = chip.l2_mib * mib;
  // L2 writes back, so a result that fits there need not reach HBM.
  const double hbm_bytes =
      std::max(std::max(read_bytes, line_bytes) - (may_hit_l2 ? l2_bytes : 0), 0.0) +
      std::max(written_bytes - l2_bytes, 0.0);
  const double port_cycles = std::max(
      read_bytes / static_cast<double>(chip.vector_cores * chip.dma_load_bytes_per_cycle),
      written_bytes / static_cast<double>(chip.vector_cores * chip.dma_store_bytes_per_cycle));
  const double cycles_per_ns = chip.clock_mhz / 1e3;
  const TimeFloor on_cores{
      (chip.firmware_task_start_ns + chip.firmware_block_start_ns) * cycles_per_ns +
          static_cast<double>(chip.scalar_entry_cycles),
      std::max({hbm_bytes / chip.hbm_gb_per_s * cycles_per_ns,
                (read_bytes + written_bytes) / chip.l2_gb_per_s * cycles_per_ns,
                on_vector_cores ? port_cycles : 0})};
  const TimeFloor on_ai_cpu{
      chip.ai_cpu_start_us * chip.clock_mhz,
      static_cast<double>(element_count(read.shape)) * chip.ai_cpu_element_ns * cycles_per_ns};
  return std::ranges::min({on_cores, on_ai_cpu}, {}, &TimeFloor::cycles);
}

// The DMA engine takes a small plain copy, without starting a core.
TimeFloor plain_copy_floor(const Traffic& traffic, bool may_hit_l2, const Chip& chip) {
  const TimeFloor on_cores = launch_floor(traffic, may_hit_l2, chip);
  if (traffic.written_bytes > static_cast<double>(chip.link_small_copy_bytes)) return on_cores;
  const double cycles_per_ns = chip.clock_mhz / 1e3;
  const TimeFloor by_dma{chip.firmware_task_start_ns * cycles_per_ns,
                         traffic.written_bytes / chip.link_device_copy_gb_per_s * cycles_per_ns};
  return std::ranges::min({on_cores, by_dma}, {}, &TimeFloor::cycles);
}

bool source_may_hit_l2(const Conditions& conditions) {
  return conditions.l2 == L2State::warm || conditions.transfers;
}

void add_to(TimeFloor& total, const TimeFloor& part) {
  total.launch_cycles += part.launch_cycles;
  total.byte_cycles += part.byte_cycles;
}

}  // namespace

TimeFloor plan_floor(const Plan& plan, const Chip& chip, const Conditions& conditions) {
  TimeFloor total;
  bool may_hit_l2 = source_may_hit_l2(conditions);
  for (const Step& step : plan.steps) {
    if (operator_of(step.op).kernels.empty()) continue;
    const bool plain = std::holds_alternative<op::TensorMove>(step.op);
    add_to(total, (plain ? plain_copy_floor : launch_floor)(traffic_of(step), may_hit_l2, chip));
    may_hit_l2 = true;
  }
  return total;
}

TimeFloor request_floor(const CopyRequest& request, const Chip& chip,
                        const Conditions& conditions) {
  const TensorLayout& src = request.src;
  if (!request.dst && (is_private(src.format) || is_contiguous(src.view))) return {};
  const TensorLayout& result = request.dst ? *request.dst : src;
  const bool may_be_plain =
      request.dst &&
      is_plain_move(simplified_copy({broadcast_view(src.view, result.view.shape), result.view}));
  return (may_be_plain ? plain_copy_floor : launch_floor)(
      {is_private(src.format) ? dense_view(src.view.shape) : src.view, src.dtype,
       bytes_of(element_count(result.view.shape), result.dtype)},
      source_may_hit_l2(conditions), chip);
}

SequenceFloor sequence_floor(const Sequence& sequence, const Chip& chip, Conditions conditions) {
  SequenceFloor total;
  for (const SequenceEntry& entry : sequence.entries) {
    const TimeFloor floor = entry.step ? plan_floor({.steps = {*entry.step}}, chip, conditions)
                                       : request_floor(request_of(entry), chip, conditions);
    add_to(total.all, floor);
    if (!entry.step) add_to(total.copies, floor);
    conditions.l2 = L2State::warm;
  }
  return total;
}

}  // namespace npusim
