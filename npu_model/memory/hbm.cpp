#include "npu_model/memory/hbm.hpp"

namespace npusim {
namespace {

// Controllers drain writes in batches, so each write of a batch that follows reads pays a share
// of turning the bus around.
constexpr std::int64_t write_batch_lines = 16;

}  // namespace

Hbm::Hbm(const Chip& chip)
    : channels_(chip.hbm_channels),
      write_batch_(
          static_cast<std::int32_t>(write_batch_lines * chip.l2_line_bytes / chip.fill_bytes())),
      writes_in_a_row_(chip.hbm_channels, write_batch_) {
  const double line_cycles =
      transfer_cycles(static_cast<double>(chip.l2_line_bytes * chip.hbm_channels),
                      chip.hbm_gb_per_s * chip.hbm_efficiency, chip.clock_mhz);
  const double fill_cycles = line_cycles / static_cast<double>(chip.l2_line_bytes) *
                             static_cast<double>(chip.fill_bytes());
  fill_ticks_ = ticks_of(fill_cycles);
  turnaround_ticks_ = ticks_of(fill_cycles * chip.hbm_turnaround_lines);
  write_queue_ticks_ = ticks_of(line_cycles) * chip.hbm_write_queue_lines;
  unaligned_ticks_ = ticks_of(line_cycles * chip.hbm_unaligned_lines);
  latency_ticks_ = chip.cycles_in_ns(chip.hbm_latency_ns) * ticks_per_cycle;
}

void Hbm::reset() {
  channels_.reset();
  std::ranges::fill(writes_in_a_row_, write_batch_);
}

// These loops work on copies of members, so that all they need stays in registers.
Cycles Hbm::read(std::span<const TransferRun> runs, TaskRecord& task, Cycles start) {
  const Ticks now = start * ticks_per_cycle;
  const Interleaving interleaving = channels_.interleaving();
  Ticks* const free_at = channels_.free_times();
  std::int32_t* const writes = writes_in_a_row_.data();
  Ticks done = 0;
  Ticks busy = 0;
  for (const TransferRun& run : runs) {
    const Ticks service = run.fills * fill_ticks_ + (run.unaligned ? unaligned_ticks_ : 0);
    busy += run.lines.count * service;
    interleaving.for_each_index(run.lines, [&](std::size_t channel) {
      writes[channel] = 0;
      done = std::max(done, occupy(free_at[channel], now, service));
    });
  }
  task.hbm_busy_cycles += channels_.mean_cycles(busy);
  return cycles_of(done + latency_ticks_);
}

Cycles Hbm::write(std::span<const TransferRun> runs, TaskRecord& task, Cycles start) {
  const Ticks now = start * ticks_per_cycle;
  const Interleaving interleaving = channels_.interleaving();
  Ticks* const free_at = channels_.free_times();
  std::int32_t* const writes = writes_in_a_row_.data();
  const std::int32_t batch = write_batch_;
  Ticks done = 0;
  Ticks busy = 0;
  for (const TransferRun& run : runs) {
    const std::int32_t fills = run.fills;
    const Ticks service = fills * fill_ticks_;
    const Ticks turnaround = fills * turnaround_ticks_;
    busy += run.lines.count * service;
    interleaving.for_each_index(run.lines, [&](std::size_t channel) {
      // As a mask, since the host would not foresee a branch.
      const std::int32_t turns = (writes[channel] - batch) >> 31;
      writes[channel] += turns & fills;
      busy += turns & turnaround;
      done = std::max(done, occupy(free_at[channel], now, service + (turns & turnaround)));
    });
  }
  task.hbm_busy_cycles += channels_.mean_cycles(busy);
  return cycles_of(std::max(now, done - write_queue_ticks_));
}

}  // namespace npusim
