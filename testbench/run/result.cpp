#include "testbench/run/result.hpp"

#include <algorithm>

namespace npusim {

Unit unit_of(const TaskRecord& record) {
  if (record.kind == abi::TaskKind::cpu_copy) return Unit::ai_cpu;
  if (record.kind != abi::TaskKind::kernel) return Unit::dma;
  const auto cubes = std::ranges::count(record.cores, isa::CoreKind::cube, &CoreCounters::kind);
  return cubes == 0 ? Unit::vector : cubes == std::ssize(record.cores) ? Unit::cube : Unit::mixed;
}

CoreTotals core_totals(const TaskRecord& record, isa::CoreKind kind) {
  CoreTotals totals;
  for (const CoreCounters& core : record.cores) {
    if (core.kind != kind) continue;
    ++totals.cores;
    totals.blocks += core.blocks;
    totals.active += core.active;
    totals.fetched_code_bytes += core.fetched_code_bytes;
    for (std::size_t i = 0; i < totals.busy.size(); ++i) totals.busy[i] += core.pipes[i].busy;
  }
  return totals;
}

std::int64_t KernelResult::cores_with(isa::Pipe pipe) const {
  return (isa::has_pipe(isa::CoreKind::vector, pipe) ? vector_cores.cores : 0) +
         (isa::has_pipe(isa::CoreKind::cube, pipe) ? cube_cores.cores : 0);
}

double KernelResult::mean_busy_cycles(isa::Pipe pipe) const {
  const std::size_t index = isa::index_of(pipe);
  const auto busy = static_cast<double>(vector_cores.busy.at(index) + cube_cores.busy.at(index));
  return cores_with(pipe) > 0 ? busy / static_cast<double>(cores_with(pipe)) : 0;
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
