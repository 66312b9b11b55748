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

Cycles Hbm::serve(std::span<const LineTransfer> transfers, TaskRecord& task, Cycles start) {
  const Ticks now = start * ticks_per_cycle;
  Ticks done = now;
  Ticks busy = 0;
  for (const LineTransfer& transfer : transfers) {
    const std::size_t channel = channels_.interleaving().index_of(transfer.line);
    std::int32_t& writes = writes_in_a_row_[channel];
    Ticks service = transfer.fills * fill_ticks_ + (transfer.unaligned ? unaligned_ticks_ : 0);
    if (!transfer.write) {
      writes = 0;
    } else if (writes < write_batch_) {
      writes += transfer.fills;
      service += transfer.fills * turnaround_ticks_;
    }
    busy += service;
    const Ticks end = channels_.occupy(channel, now, service);
    done = std::max(done, transfer.write ? end - write_queue_ticks_ : end + latency_ticks_);
  }
  task.hbm_busy_cycles += channels_.mean_cycles(busy);
  return cycles_of(done);
}

}  // namespace npusim
