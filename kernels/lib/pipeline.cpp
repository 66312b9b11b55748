#include "kernels/lib/pipeline.hpp"

namespace npusim::kernels {

void run_pipeline(isa::Core& core, Stages& stages, std::int64_t steps, int buffers,
                  std::optional<isa::Pipe> work_pipe) {
  using enum isa::Pipe;
  const isa::Pipe reader = work_pipe.value_or(mte3);
  const auto load = [&](std::int64_t step) {
    const int slot = static_cast<int>(step % buffers);
    if (step >= buffers) core.wait_flag(reader, mte2, slot);
    stages.load(step, slot);
    core.set_flag(mte2, reader, slot);
  };
  const auto finish = [&](std::int64_t step) {
    const int slot = static_cast<int>(step % buffers);
    const bool reused = step + buffers < steps;
    core.wait_flag(mte2, reader, slot);
    if (work_pipe) {
      if (step >= buffers) core.wait_flag(mte3, reader, slot);
      stages.work(step, slot);
      if (reused) core.set_flag(reader, mte2, slot);
      core.set_flag(reader, mte3, slot);
      core.wait_flag(reader, mte3, slot);
    }
    stages.store(step, slot);
    if (reused) core.set_flag(mte3, work_pipe.value_or(mte2), slot);
  };

  // The next load is issued first, so that a full queue behind this one cannot hold it up.
  const std::int64_t ahead = buffers > 1 ? 1 : 0;
  for (std::int64_t step = -ahead; step < steps; ++step) {
    if (step + ahead < steps) load(step + ahead);
    if (step >= 0) finish(step);
  }
}

}  // namespace npusim::kernels
