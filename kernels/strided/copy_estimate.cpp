#include "kernels/strided/copy_estimate.hpp"

#include <cstdlib>

#include "kernels/strided/gather_table.hpp"
#include "kernels/strided/reorder.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

double real(std::int64_t value) { return static_cast<double>(value); }

class Estimate {
 public:
  Estimate(const Chip& chip, const CopyPlan& plan)
      : chip_(chip),
        plan_(plan),
        tile_(full_tile(plan)),
        cycles_per_ns_(chip.clock_mhz / 1000),
        l2_latency_(chip.l2_latency_ns * cycles_per_ns_),
        miss_latency_(l2_latency_ + chip.hbm_latency_ns * cycles_per_ns_),
        share_(ceil_div(plan.tiles, plan.blocks)),
        steps_(ceil_div(share_, plan.tiles_per_step())) {}

  double cycles() const {
    const double load = load_cycles();
    const double work = reorder_cycles(chip_, plan_);
    const double store = store_cycles();
    const double waits = miss_latency_ + l2_latency_;
    const double one_step = load + work + store + waits;
    // A buffer is busy from its load's start until it is read, and likewise on the way out.
    const double held = reorders_in_buffer(plan_.strategy)
                            ? work + std::max(load + miss_latency_, store + l2_latency_)
                            : one_step;
    const double pace = std::max({load, work, store, held / plan_.buffers});
    const double table = plan_.strategy == Strategy::gather ? gather_table_cycles(chip_, plan_) : 0;
    return plan_.blocks * chip_.firmware_dispatch_ns * cycles_per_ns_ + one_step +
           std::max(table - load - miss_latency_, 0.0) + real(steps_ - 1) * pace;
  }

 private:
  // Runs whose strides keep them from lines of their own cross more of them.
  double lines_per_run(const Box& box, std::int64_t Loop::* gm) const {
    std::int64_t strides = chip_.l2_line_bytes;
    for (const Loop& loop : box.loops()) strides |= std::abs(loop.*gm);
    const std::int64_t alignment = strides & -strides;
    return 1 + real(round_up(box.bytes, alignment) - alignment) / real(chip_.l2_line_bytes);
  }

  // One core's limits for a tile: instructions, requests in flight, and its port.
  double pipe_cycles(const Box& box, std::int64_t instructions, double requests, double latency,
                     std::int64_t port_bytes) const {
    const ScalarCosts& scalar = plan_.rules.scalar;
    const std::int64_t each = std::max(chip_.dma_instruction_cycles,
                                       chip_.scalar_issue_cycles + scalar.instruction_cycles);
    const double request_cycles =
        std::max(real(chip_.dma_request_cycles), latency / real(chip_.dma_outstanding_requests));
    return std::max({real(instructions * each + box.runs() * scalar.burst_cycles),
                     requests * request_cycles, real(box.runs() * box.bytes) / real(port_bytes)});
  }

  // The time that a tile's bytes take while all blocks draw on one bandwidth.
  double shared_cycles(double bytes, double gb_per_s) const {
    return bytes * plan_.blocks / gb_per_s * cycles_per_ns_;
  }

  double l2_cycles(const Box& box, double requests) const {
    const double bytes =
        std::max(real(box.runs() * box.bytes), requests * real(chip_.l2_sector_bytes));
    return shared_cycles(bytes, chip_.l2_gb_per_s);
  }

  double tiles_per_step() const { return real(share_) / real(steps_); }

  double load_cycles() const {
    Box box = load_box(plan_, tile_);
    box.merge();
    double requests = real(box.runs()) * lines_per_run(box, &Loop::src);
    double fetched = real(box.runs() * box.bytes);
    if (plan_.rules.max_dims > 2 && !box.loops().empty()) {
      // Neighbouring bursts of an N-dimensional load share requests.
      const Loop near =
          std::ranges::min(box.loops(), {}, [](const Loop& loop) { return std::abs(loop.src); });
      const std::int64_t per_line = chip_.l2_line_bytes / std::max<std::int64_t>(near.src, 1);
      if (near.src >= 0) requests /= real(std::clamp<std::int64_t>(per_line, 1, near.count));
    }
    return tiles_per_step() *
           std::max({pipe_cycles(box, load_instructions(plan_.rules, box), requests, miss_latency_,
                                 chip_.dma_load_bytes_per_cycle),
                     l2_cycles(box, requests),
                     shared_cycles(fetched, chip_.hbm_gb_per_s * chip_.hbm_efficiency)});
  }

  double store_cycles() const {
    Box box = store_box(plan_, tile_);
    box.merge();
    const double runs = real(box.runs());
    const double requests = runs * lines_per_run(box, &Loop::dst);
    const bool ragged = box.bytes % block_bytes != 0;
    const double partial_writes = !ragged ? 0 : runs * (box.bytes < block_bytes ? 1 : 2);
    double cycles = std::max(pipe_cycles(box, store_instructions(plan_.rules, box), requests,
                                         l2_latency_, chip_.dma_store_bytes_per_cycle),
                             l2_cycles(box, requests) + partial_writes * plan_.blocks *
                                                            chip_.l2_partial_write_ns *
                                                            cycles_per_ns_ / real(chip_.l2_slices));
    if (ragged && !plan_.rules.unaligned) {
      const double rounds =
          runs / real(std::min(box.take_longest().count, staging_bytes / block_bytes));
      cycles += runs * real(4 * chip_.scalar_move_cycles) +
                rounds / tiles_per_step() * (l2_latency_ + (plan_.patches ? miss_latency_ : 0));
    }
    return tiles_per_step() * cycles;
  }

  const Chip& chip_;
  const CopyPlan& plan_;
  Tile tile_;
  double cycles_per_ns_;
  double l2_latency_;
  double miss_latency_;
  std::int64_t share_;  // tiles of the busiest block
  std::int64_t steps_;
};

}  // namespace

double estimate_cycles(const Chip& chip, const CopyPlan& plan) {
  return Estimate(chip, plan).cycles();
}

}  // namespace npusim::kernels
