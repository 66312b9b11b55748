#include "npu_model/memory/l2_slices.hpp"

namespace npusim {

L2Slices::L2Slices(const Chip& chip)
    : geometry_(chip),
      slices_(chip.l2_slices),
      last_visits_(chip.l2_slices),
      sector_ticks_(
          ticks_of(transfer_cycles(static_cast<double>(chip.l2_slices * chip.l2_sector_bytes),
                                   chip.l2_gb_per_s, chip.clock_mhz))),
      partial_write_ticks_(ticks_of(chip.l2_partial_write_ns * chip.clock_mhz / 1000)),
      turn_ticks_(ticks_of(chip.l2_turn_ns * chip.clock_mhz / 1000)),
      latency_ticks_(chip.cycles_in_ns(chip.l2_latency_ns) * ticks_per_cycle) {}

void L2Slices::reset() {
  slices_.reset();
  std::ranges::fill(last_visits_, Visit{});
}

// Code and arguments are not spread over the slices. They all lie in the last, so the turns at
// successive lines add up, and tensor data in that slice waits behind them.
Cycles L2Slices::serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now) {
  std::int64_t requests = 0;
  for (const RequestRun& run : chunk.requests) requests += run.count;
  const Ticks service = requests * turn_ticks_;
  turns.requests += requests;
  turns.cycles += service / ticks_per_cycle;
  last_visits_.back() = {};
  return cycles_of(
      occupy(slices_.free_times()[slices_.size() - 1], now * ticks_per_cycle, service));
}

}  // namespace npusim
