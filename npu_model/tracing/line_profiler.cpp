#include "npu_model/tracing/line_profiler.hpp"

#include "npu_model/isa/accesses.hpp"

namespace npusim {

std::vector<LineCounters> LineProfiler::take() {
  std::vector<LineCounters> all;
  for (auto& [kernel, lines] : kernels_) {
    for (auto& [place, line] : lines) all.emplace_back(std::move(line)).kernel = kernel;
    lines.clear();
  }
  return all;
}

LineCounters& LineProfiler::line_of(const CoreId& core, const Operation& operation) {
  const isa::Where& where = operation.where;
  const auto [entry, is_new] = running_[core.number]->try_emplace(
      {where.line(), reinterpret_cast<std::uintptr_t>(where.file_name())});
  if (is_new) entry->second = {.file = where.file_name(), .line = where.line()};
  return entry->second;
}

void LineProfiler::block_started(const CoreId& core, const TaskRecord& task,
                                 const isa::BlockInfo& /*block*/, const LocalBuffers& /*buffers*/,
                                 Cycles /*dispatched*/) {
  running_[core.number] = &kernels_[task.name];
}

void LineProfiler::finished(const CoreId& core, const Operation& operation) {
  LineCounters& line = line_of(core, operation);
  line.instructions += operation.turns;
  if (!isa::is_one_of<isa::MoveInstruction>(operation.instruction)) return;
  isa::for_each_access(operation.instruction, isa::Space::ub, [&](const isa::Access& access) {
    if (access.space != isa::Space::gm) return;
    access.for_each_segment([&](std::uint64_t address) {
      const auto lead = static_cast<std::int64_t>(address % sector_bytes_);
      line.wasted_bytes += round_up(lead + access.bytes, sector_bytes_) - access.bytes;
      line.moved_bytes += access.bytes;
      ++line.bursts;
    });
  });
}

void LineProfiler::accounted(const CoreId& core, isa::Pipe pipe, const Operation& operation,
                             std::optional<Stall> cause, Cycles from, Cycles to) {
  LineCounters& line = line_of(core, operation);
  (cause ? line.stalled : line.busy)[isa::index_of(pipe)] += to - from;
  if (cause) line.stalled_by[index_of(*cause)] += to - from;
}

void LineProfiler::banks_conflicted(const CoreId& core, const Operation& operation, Cycles lost) {
  line_of(core, operation).bank_conflict_cycles += lost;
}

}  // namespace npusim
