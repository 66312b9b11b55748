#include "kernels/lib/strided/copy_estimate.hpp"

#include <cmath>
#include <cstdlib>

#include "kernels/lib/bursts.hpp"
#include "kernels/lib/lines.hpp"
#include "kernels/lib/strided/reorder.hpp"
#include "kernels/lib/strided/thread_copy.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

double real(std::int64_t value) { return static_cast<double>(value); }
double cycles_of_ns(const Chip& chip, double ns) { return ns * chip.clock_mhz / 1000; }

// Two limits that are close get in each other's way, so their 4-norm stands for the larger.
// It exceeds that by up to 19%.
double smooth_max(double a, double b) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b));
}

// Blocks take turns at their arguments and their cold code, and every block's data waits behind
// those turns. So each block that is launched delays them all.
double stagger_cycles(const Chip& chip, Strategy strategy) {
  const double turns = real(1 + ceil_div(code_bytes_of(strategy).nominal, chip.icache_fetch_bytes));
  return cycles_of_ns(chip, std::max(chip.firmware_dispatch_ns, turns * chip.l2_turn_ns));
}

const CopyAxis* first_cut_axis(const CopyPlan& plan) {
  for (const CopyAxis& axis : plan.axes()) {
    if (!axis.split.whole()) return &axis;
  }
  return nullptr;
}

// What one tile's load or store takes of each resource, in cycles.
struct Demand {
  double pipe = 0;
  double scalar = 0;
  double l2 = 0;
  double hbm = 0;
  double holds_scalar = 0;  // part of `pipe`, in which nothing else is issued
  double waits = 0;         // part of `pipe`, for room among the requests in flight
};

class Estimator {
 public:
  Estimator(const Chip& chip, const CopyPlan& plan)
      : chip_(chip),
        plan_(plan),
        tile_(full_tile(plan)),
        walked_(first_cut_axis(plan)),
        source_lines_(std::ceil(lines_read(whole_box(plan), chip.l2_line_bytes))),
        l2_latency_(cycles_of_ns(chip, chip.l2_latency_ns)),
        miss_latency_(l2_latency_ + cycles_of_ns(chip, chip.hbm_latency_ns)) {}

  CopyEstimate estimate() const {
    const std::int64_t share = ceil_div(plan_.tiles, plan_.blocks);
    const double steps = real(ceil_div(share, plan_.tiles_per_step()));
    const double tiles_per_step = real(share) / steps;
    Demand loading = load_demand();
    if (plan_.strategy == Strategy::patch) add_span_load(loading);
    const Demand storing = store_demand();
    const double load = loading.pipe * tiles_per_step;
    const double store = storing.pipe * tiles_per_step;
    const double work = reorder_cycles(chip_, plan_);
    const double scalar = loading.scalar + storing.scalar + plan_.rules.scalar.tile_cycles;
    const double load_latency = miss_latency_ + real(by_nddma() ? chip_.nddma_latency_cycles : 0);
    const double one_step = load + load_latency + work + store + l2_latency_;
    // A buffer is busy from its load's start until it is read, and likewise on the way out.
    const double held = reorders_in_buffer(plan_.strategy)
                            ? work + std::max(load + load_latency, store + l2_latency_)
                            : one_step;
    const double busiest =
        std::max({load, work + (loading.holds_scalar + storing.holds_scalar) * tiles_per_step,
                  store, scalar});
    const double pace = std::max(busiest, held / plan_.buffers);
    const double table = plan_.strategy == Strategy::gather ? gather_table_cycles(chip_, plan_) : 0;
    // The first requests find room at once, which saves about half of their wait.
    const double unwaited = std::min(loading.waits * tiles_per_step, miss_latency_) / 2;
    const double lead_in = one_step - unwaited + std::max(table - load - miss_latency_, 0.0);

    // Short tiles at the edges count by what they hold.
    double tiles = 1;
    for (const CopyAxis& axis : plan_.axes()) tiles *= real(axis.split.size) / axis.split.tile;
    const double memory = tiles * smooth_max(loading.l2 + storing.l2, loading.hbm + storing.hbm);
    // Memory stands still for about half of a first step, which shrinks with a block's share.
    const double latency = miss_latency_ + l2_latency_;
    const double idle = (lead_in - latency - (load + store) / 2) / 2;
    const auto total = [&](std::int64_t blocks, double shrunk, double core) {
      return real(blocks) * stagger_cycles(chip_, plan_.strategy) +
             smooth_max(core, memory + latency + idle * shrunk);
    };
    CopyEstimate found{total(plan_.blocks, 1, lead_in + (steps - 1) * pace), plan_.blocks};
    found.balanced_cycles = found.cycles;
    const std::int64_t most_blocks = plan_.patches && plan_.blocks == 1 ? 1 : chip_.vector_cores;
    for (std::int64_t blocks = most_blocks; blocks > 0; blocks -= 1 + blocks / 8) {
      const double own_steps = tiles / tiles_per_step / real(blocks);
      const double shrunk = std::min(own_steps, 1.0);
      const double first = lead_in - (1 - shrunk) * (load - unwaited + work + store);
      const double cycles = total(blocks, shrunk, first + (own_steps - shrunk) * pace);
      if (cycles < found.balanced_cycles) found = {found.cycles, blocks, cycles};
    }
    return found;
  }

 private:
  bool by_nddma() const { return plan_.strategy == Strategy::nd_load; }

  // The power of two, up to a line, that the distances between all bursts of one side share.
  std::int64_t alignment(std::int64_t CopyAxis::* stride,
                         std::uint32_t CopyAxis::* within_burst) const {
    std::int64_t distances = chip_.l2_line_bytes;
    for (const CopyAxis& axis : plan_.axes()) {
      if (axis.*within_burst == 0) {
        distances |= std::abs(axis.*stride);
      } else if (!axis.split.whole()) {
        distances |= std::abs(axis.*stride * axis.split.tile);
      }
    }
    return distances & -distances;
  }

  double lines_per_burst(const Box& box, std::int64_t aligned_to) const {
    return lines_of_run(real(round_up(box.bytes, aligned_to)), aligned_to, chip_.l2_line_bytes);
  }

  double transfer_cycles(double bytes, double gb_per_s) const {
    return cycles_of_ns(chip_, bytes / gb_per_s);
  }

  double hbm_cycles(double bytes) const {
    return transfer_cycles(bytes, chip_.hbm_gb_per_s * chip_.hbm_efficiency);
  }

  // A pipe is held by its instructions, its requests in flight or its port.
  Demand demand(const Box& box, std::int64_t instructions, double requests, double latency,
                std::int64_t port_bytes) const {
    const ScalarCosts& costs = plan_.rules.scalar;
    const double bytes = real(box.bursts() * box.bytes);
    const double scalar =
        real(instructions * (chip_.scalar_issue_cycles + costs.instruction_cycles));
    const double sending =
        std::max({scalar, real(instructions * chip_.dma_instruction_cycles),
                  requests * real(chip_.dma_request_cycles), bytes / real(port_bytes)});
    const double waiting =
        std::max(requests * latency / real(chip_.dma_outstanding_requests) - sending, 0.0);
    return {.pipe = sending + waiting,
            .scalar = scalar,
            .l2 = transfer_cycles(std::max(bytes, requests * real(chip_.l2_sector_bytes)),
                                  chip_.l2_gb_per_s),
            .hbm = hbm_cycles(bytes),
            .waits = waiting};
  }

  // Neighbouring bursts of an N-dimensional load share requests.
  double bursts_per_request(const Box& box) const {
    std::int64_t bursts = 1;
    for (const Loop& loop : box.loops()) {
      if (!by_nddma() || loop.src < 0) continue;
      bursts = std::max(bursts,
                        std::min(chip_.l2_line_bytes / std::max(loop.src, box.bytes), loop.count));
    }
    return real(bursts);
  }

  Demand load_demand() const {
    Box box = load_box(plan_, tile_);
    box.merge();
    const std::int64_t aligned_to = alignment(&CopyAxis::src, &CopyAxis::in_burst);
    const double sharing = bursts_per_request(box);
    const double requests = real(box.bursts()) * lines_per_burst(box, aligned_to) / sharing;
    Demand load = demand(box, load_instructions(plan_.rules, box, plan_.batching()), requests,
                         miss_latency_, chip_.dma_load_bytes_per_cycle);
    if (by_nddma()) {
      const double laying = real(box.bursts() * std::max(box.bytes, chip_.nddma_least_run_bytes)) /
                            chip_.nddma_bytes_per_cycle();
      load.waits = std::clamp(load.pipe - laying, 0.0, load.waits);
      load.pipe = std::max(load.pipe, laying);
    }
    if (sharing > 1) {
      // Each such request fetches a line as a burst of its own, which may start inside a sector.
      const bool inside = (aligned_to | plan_.src_offset) % chip_.l2_sector_bytes != 0;
      load.hbm = hbm_cycles(lines_read(box, chip_.fill_bytes()) * real(chip_.fill_bytes())) *
                 (inside ? 1 + chip_.hbm_unaligned_lines : 1);
    }
    // Whatever the tiles, each line of the source comes from HBM once.
    for (const CopyAxis& axis : plan_.axes()) {
      if (axis.src == 0) load.hbm *= axis.split.tile / real(axis.split.size);
    }
    load.l2 += turn_cycles(box, requests);
    // Interleaved tiles that repeat each other are loaded once.
    if (plan_.strategy == Strategy::interleave && walked_ != nullptr && walked_->src == 0) {
      for (double* cycles : {&load.pipe, &load.scalar, &load.l2}) *cycles /= tiles_per_group();
    }
    return load;
  }

  // Cores that read the same lines at once take turns. The fewer lines the source has, the more
  // often they meet.
  double turn_cycles(const Box& box, double requests) const {
    // One turn serves a move's successive requests to a line.
    double visits = requests;
    for (const Loop& loop : box.loops()) {
      visits *= std::clamp(real(std::abs(loop.src)) / real(chip_.l2_line_bytes),
                           1 / real(loop.count), 1.0);
    }
    visits = std::max(visits, real(load_instructions(plan_.rules, box, plan_.batching())));
    // They keep in step where the tiles along a repeating axis go to different blocks.
    const bool in_step = std::ranges::any_of(plan_.axes(), [&](const CopyAxis& axis) {
      return axis.src == 0 && axis.split.pieces() > ceil_div(plan_.tiles, plan_.blocks);
    });
    const double lines_in_use = real((plan_.blocks - 1) * chip_.dma_chunk_requests) / 2;
    const double meeting = std::min(lines_in_use / source_lines_ + (in_step ? 0.5 : 0), 1.0);
    return visits * meeting * cycles_of_ns(chip_, chip_.l2_turn_ns) /
           std::min(source_lines_, real(chip_.l2_slices));
  }

  void add_span_load(Demand& load) const {
    Box box = store_box(plan_, tile_).reversed();
    box.merge();
    const double requests = real(box.bursts()) * lines_per_burst(box, 1);
    const Demand spans = demand(box, load_instructions(plan_.rules, box), requests, miss_latency_,
                                chip_.dma_load_bytes_per_cycle);
    const double ends = plan_.rules.unaligned ? 0 : 2 * burst_end_cycles(box);
    load = {load.pipe + spans.pipe + ends, load.scalar + spans.scalar, load.l2 + spans.l2,
            load.hbm + spans.hbm, ends};
  }

  // Interleaved tiles move together until the walk meets a short tile or the end of an axis.
  double tiles_per_group() const {
    if (walked_ == nullptr) return 1;
    const double groups = walked_->split.size % walked_->split.tile == 0 ? 1 : 2;
    return std::min(real(plan_.tiles_per_step()), real(walked_->split.pieces()) / groups);
  }

  // Bursts that share a line queue at one slice, so one core keeps only as many slices busy as it
  // has lines in flight.
  void add_partial_writes(Demand& store, const Box& box, double lines_each) const {
    const double cycles = real(box.bursts()) * std::min(lines_each, 2.0) *
                          cycles_of_ns(chip_, chip_.l2_partial_write_ns);
    store.l2 += cycles / real(chip_.l2_slices);
    const std::int64_t pitch = box.loops().empty() ? box.bytes : box.loops().front().dst;
    const std::int64_t in_flight = std::min(chip_.dma_outstanding_requests,
                                            box.bursts() * ceil_div(plan_.tiles, plan_.blocks));
    const std::int64_t lines =
        ceil_div(in_flight * std::min(pitch, chip_.l2_line_bytes), chip_.l2_line_bytes);
    store.pipe += cycles / real(lines);
  }

  // Without unaligned moves, the scalar unit handles each burst that ends inside a block, and waits
  // for memory between batches of them.
  double burst_end_cycles(Box box) const {
    double ragged_share = 1;
    double together = tiles_per_group();
    if (box.bytes % block_bytes == 0) {
      const auto split = std::ranges::find_if(plan_.axes(), [](const CopyAxis& axis) {
        return axis.out_burst != 0 && !axis.split.whole();
      });
      if (split == plan_.axes().end() || split->split.size * split->dst % block_bytes == 0)
        return 0;
      ragged_share = 1 / real(split->split.pieces());
      together = 1;
    }
    const double bursts = real(box.bursts());
    // Bursts under a block are patched along the innermost loop, which may be short.
    const bool innermost = box.bytes < block_bytes && !box.loops().empty();
    if (innermost) together = 1;
    const Loop along = innermost ? box.take(0) : box.take_longest();
    const std::int64_t batch = std::min(along.count, staging_blocks);
    const double wait = l2_latency_ + (plan_.patches ? miss_latency_ : 0);
    return ragged_share * bursts *
           (real(4 * chip_.scalar_move_cycles) + wait / real(batch) / together);
  }

  Demand store_demand() const {
    Box box = store_box(plan_, tile_);
    box.merge();
    const double bursts = real(box.bursts());
    const std::int64_t aligned_to = alignment(&CopyAxis::dst, &CopyAxis::out_burst);
    Demand store =
        demand(box, store_instructions(plan_.rules, box), bursts * lines_per_burst(box, aligned_to),
               l2_latency_, chip_.dma_store_bytes_per_cycle);
    if (box.bytes % block_bytes != 0 || aligned_to < block_bytes)
      add_partial_writes(store, box, lines_per_burst(box, aligned_to));
    if (!plan_.rules.unaligned) store.holds_scalar = burst_end_cycles(box);
    store.pipe += store.holds_scalar;
    // HBM turns round less often while all cores load at once and then store at once, as they do
    // with one large buffer.
    const bool in_step =
        plan_.buffers == 1 && 2 * plan_.out_bytes > std::int64_t{plan_.rules.ub_end};
    if (!in_step) store.hbm *= 1 + chip_.hbm_turnaround_lines;
    return store;
  }

  const Chip& chip_;
  const CopyPlan& plan_;
  Tile tile_;
  const CopyAxis* walked_;  // along which one tile follows another; null for a lone tile
  double source_lines_;
  double l2_latency_;
  double miss_latency_;
};

// Each round of a block's threads waits for its loads and then for its stores.
CopyEstimate estimate_threads(const Chip& chip, const CopyPlan& plan) {
  const auto [warps, warp_cycles, requests, part_writes] = warp_demand(chip, plan);
  const Box box = whole_box(plan);
  const double fills =
      lines_read(box, chip.fill_bytes()) +
      lines_read(box.reversed(), chip.fill_bytes()) * (1 + chip.hbm_turnaround_lines);
  const double memory = cycles_of_ns(
      chip,
      smooth_max(warps * (requests * real(chip.l2_sector_bytes) / chip.l2_gb_per_s +
                          part_writes * chip.l2_partial_write_ns / real(chip.l2_slices)),
                 fills * real(chip.fill_bytes()) / (chip.hbm_gb_per_s * chip.hbm_efficiency)));
  const double latency = cycles_of_ns(chip, 2 * chip.l2_latency_ns + chip.hbm_latency_ns);
  const auto total = [&](std::int64_t blocks) {
    const double own = warps / real(blocks);
    const double rounds = std::max(own * warp_threads / plan.threads - 1, 0.0);
    return real(blocks) * stagger_cycles(chip, plan.strategy) + latency +
           smooth_max(smooth_max(own * warp_cycles, rounds * latency), memory);
  };
  CopyEstimate found{total(plan.blocks), plan.blocks, total(plan.blocks)};
  for (std::int64_t blocks = chip.vector_cores; blocks > 0; blocks -= 1 + blocks / 8) {
    if (total(blocks) < found.balanced_cycles) found = {found.cycles, blocks, total(blocks)};
  }
  return found;
}

}  // namespace

CopyEstimate estimate_copy(const Chip& chip, const CopyPlan& plan) {
  if (plan.strategy == Strategy::threads) return estimate_threads(chip, plan);
  return Estimator(chip, plan).estimate();
}

}  // namespace npusim::kernels
