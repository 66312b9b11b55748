#include "testbench/run/result.hpp"

#include <algorithm>

namespace npusim {

Unit unit_of(const TaskRecord& record) {
  if (record.kind == abi::TaskKind::cpu_copy) return Unit::ai_cpu;
  if (record.kind != abi::TaskKind::kernel) return Unit::dma;
  const auto cubes = std::ranges::count(record.cores, isa::CoreKind::cube, &CoreCounters::kind);
  return cubes == 0 ? Unit::vector : cubes == std::ssize(record.cores) ? Unit::cube : Unit::mixed;
}

double KernelResult::mean_busy_cycles(isa::Pipe pipe) const {
  double busy = 0;
  double cores = 0;
  for (const CoreCounters& core : record.cores) {
    if (!isa::has_pipe(core.kind, pipe)) continue;
    busy += static_cast<double>(core.pipes.at(isa::index_of(pipe)).busy);
    ++cores;
  }
  return cores > 0 ? busy / cores : 0;
}

double KernelResult::mean_scalar_stall(Stall cause) const {
  double stalled = 0;
  for (const CoreCounters& core : record.cores)
    stalled += static_cast<double>(core.scalar_stall(cause));
  return record.cores.empty() ? 0 : stalled / static_cast<double>(record.cores.size());
}

double KernelResult::l2_hit_rate() const {
  const auto requests = static_cast<double>(record.reads.requests + record.writes.requests);
  const auto hits = static_cast<double>(record.reads.l2_hits + record.writes.l2_hits);
  return requests > 0 ? hits / requests : 0;
}

void ExitStatus::add(Status status) {
  if (status == Status::mismatch || status == Status::fault) code_ = failure;
  if (status == Status::error && code_ == success) code_ = bad_input;
}

}  // namespace npusim
