#include "npu_model/host_footprint.hpp"

#include "npu_model/control/control_processor.hpp"
#include "npu_model/core/kernel_thread.hpp"
#include "npu_model/core/local_buffers.hpp"
#include "npu_model/memory/l2_lines.hpp"

namespace npusim {

HostFootprint host_footprint(const Chip& chip, bool timing_only) {
  // A core's modules and queues, and the part of its stack that stock kernels use.
  constexpr std::int64_t core_state_bytes = 96 * kib;
  constexpr std::int64_t shared_state_bytes = 6 * mib;

  const std::int64_t cores = chip.vector_cores + chip.cube_cores;
  const auto lines = static_cast<std::int64_t>(chip.l2_mib * mib) / chip.l2_line_bytes;
  const std::int64_t state =
      shared_state_bytes + L2Lines::host_bytes(lines, chip.l2_sectored) + cores * core_state_bytes;
  const std::int64_t buffers =
      chip.vector_cores * LocalBuffers::total_bytes(chip, isa::CoreKind::vector) +
      chip.cube_cores * LocalBuffers::total_bytes(chip, isa::CoreKind::cube);
  return {.resident_bytes = state + (timing_only ? 0 : buffers),
          .mapped_bytes =
              state + buffers + cores * KernelThread::stack_bytes + ControlProcessor::stack_bytes};
}

}  // namespace npusim
