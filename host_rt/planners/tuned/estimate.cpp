#include "host_rt/planners/tuned/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/lib/lines.hpp"

namespace npusim::tuned {
namespace {

using isa::block_bytes;
using kernels::Method;

// What a doubtful mode's work is taken for. Its errors reach this far, and mostly flatter it.
constexpr double doubt = 1.15;

// One tile's loads, or its stores.
struct Transfer {
  double runs = 0;
  double run_bytes = 0;
  double moves = 0;
  double requests = 0;
  bool ragged = false;
};

class LaunchEstimator {
 public:
  LaunchEstimator(const Outline& outline, std::int64_t element_bytes, const Footprint& footprint,
                  const Chip& chip)
      : outline_(outline),
        footprint_(footprint),
        chip_(chip),
        cycle_ns_(1000 / chip.clock_mhz),
        size_(static_cast<double>(element_bytes)),
        line_bytes_(static_cast<double>(chip.l2_line_bytes)),
        load_latency_ns_(chip.l2_latency_ns + (footprint.source_in_l2 ? 0 : chip.hbm_latency_ns)),
        tile_(std::min(outline.tile, outline.share)),
        load_(transfer(outline.load)),
        store_(transfer(outline.store)) {}

  double on_cores_ns() const {
    const auto [shorter, longer] = std::minmax({busiest_core_ns(), memory_ns()});
    // Many blocks fall out of step, so that the memory works for some while others reorder.
    const double unhidden = std::clamp(4 / static_cast<double>(outline_.blocks), 0.2, 0.5);
    return start_ns() + (longer + unhidden * shorter) * (outline_.doubtful ? doubt : 1);
  }

 private:
  double ns(std::int64_t cycles) const { return static_cast<double>(cycles) * cycle_ns_; }
  double instruction_ns() const {
    return ns(chip_.scalar_issue_cycles + chip_.scalar_operand_cycles);
  }

  double start_ns() const {
    const auto& [turns, words, operations] = outline_.start;
    return chip_.firmware_task_start_ns + chip_.firmware_block_start_ns + 2 * chip_.l2_latency_ns +
           ns(chip_.scalar_entry_cycles) + words * ns(chip_.scalar_buffer_word_cycles) +
           operations * ns(chip_.scalar_issue_cycles) +
           static_cast<double>(outline_.blocks) * turns * chip_.l2_turn_ns;
  }

  Transfer transfer(const Runs& runs) const {
    const double elements = runs.elements > 0 ? std::min(runs.elements, tile_) : tile_;
    Transfer found{tile_ / elements, elements * size_ * runs.spread};
    found.moves = found.runs / std::min(runs.per_move, found.runs);
    found.requests =
        found.runs * kernels::lines_of_run(found.run_bytes, runs.pitch, chip_.l2_line_bytes);
    found.ragged = runs.pitch % block_bytes != 0 || found.run_bytes < block_bytes;
    return found;
  }

  // A pipe is held by its instructions, its requests in flight or its port.
  double pipe_ns(const Transfer& side, double latency_ns, std::int64_t port_bytes) const {
    const double move_ns =
        std::max(instruction_ns(), side.ragged ? ns(chip_.dma_ragged_cycles) : 0);
    return std::max(
        {side.moves * move_ns,
         side.requests * latency_ns / static_cast<double>(chip_.dma_outstanding_requests),
         side.runs * side.run_bytes / static_cast<double>(port_bytes) * cycle_ns_});
  }

  double tiles_in_all() const { return footprint_.bytes / size_ / tile_; }

  // Requests that hit still queue behind those that miss, so they gain only half.
  double load_ns() const {
    const double misses = std::min(footprint_.source_lines / tiles_in_all() / load_.requests, 1.0);
    const double latency_ns = std::lerp(chip_.l2_latency_ns, load_latency_ns_, (1 + misses) / 2);
    return pipe_ns(load_, latency_ns, chip_.dma_load_bytes_per_cycle);
  }

  double reorder_ns() const {
    const double bytes = tile_ * size_;
    // The vector unit has no lanes for bytes, so they take two passes.
    const double pass_ns = (size_ == 1 ? 2 : 1) * cycle_ns_ / isa::repeat_bytes;
    const double copies_ns = outline_.copies * instruction_ns();
    switch (outline_.method) {
      case Method::direct:
      case Method::picked: return 0;
      case Method::blocks: return bytes * pass_ns + copies_ns;
      case Method::transpose: return 2 * bytes * pass_ns;
      case Method::lanes: {
        const double loaded = load_.runs * std::ceil(load_.run_bytes / block_bytes) * block_bytes;
        return (loaded + bytes) * pass_ns * outline_.lane_passes + copies_ns;
      }
      case Method::gather: return tile_ / chip_.vector_gather_elements_per_cycle * cycle_ns_;
      case Method::scalar: return tile_ * outline_.copies * ns(chip_.scalar_move_cycles);
      case Method::fill: {
        // The scalar unit spreads what is wider than the vector unit's lanes.
        const double values = size_ == 8 ? load_.runs * load_.run_bytes / size_ : 0;
        return 2 * bytes * pass_ns + 4 * values * ns(chip_.scalar_move_cycles);
      }
    }
    return 0;
  }

  // Without unaligned moves, the scalar unit mends the end of each ragged run, between two waits.
  double run_ends_ns() const {
    if (chip_.dma_unaligned || !store_.ragged) return 0;
    const double wait_ns =
        chip_.l2_latency_ns + (store_.run_bytes < block_bytes ? load_latency_ns_ : 0);
    return std::ceil(store_.runs / 64) * wait_ns +
           store_.runs * (4 * ns(chip_.scalar_move_cycles) + instruction_ns());
  }

  // In one buffer, load, reorder and store take turns.
  double busiest_core_ns() const {
    const double load = load_ns();
    const double store =
        pipe_ns(store_, chip_.l2_latency_ns, chip_.dma_store_bytes_per_cycle) + run_ends_ns();
    const double tiles = outline_.share / tile_;
    const double table = outline_.method == Method::gather ? tile_ * instruction_ns() : 0;
    const double first_load = outline_.first_bytes / line_bytes_ * load_latency_ns_ /
                              static_cast<double>(chip_.dma_outstanding_requests);
    const double latency = load_latency_ns_ + chip_.l2_latency_ns;
    if (outline_.two_buffers)
      return latency + std::min(load, store) + tiles * std::max(load, store);
    return table + first_load + std::ceil(tiles) * latency + tiles * (load + reorder_ns() + store);
  }

  double memory_ns() const {
    const auto [bytes, lines, in_l2] = footprint_;
    const double tiles = tiles_in_all();
    const bool inside_sectors = outline_.load.pitch % chip_.l2_sector_bytes != 0;
    const double fetched = in_l2 ? 0 : lines * line_bytes_ * (inside_sectors ? 1.35 : 1);
    const double hbm = (fetched + bytes) / (chip_.hbm_gb_per_s * chip_.hbm_efficiency);
    const auto slices = static_cast<double>(chip_.l2_slices);
    const double partial_writes =
        store_.ragged ? 2 * tiles * store_.runs * chip_.l2_partial_write_ns / slices : 0;
    // Cores that come back to the same few lines take turns at them, unless each is done before the
    // next starts.
    const double visits = tiles * std::max(load_.moves, load_.runs * load_.run_bytes / line_bytes_);
    const bool meet = outline_.blocks > 1 && outline_.share / tile_ * load_ns() >
                                                 2 * outline_.start.turns * chip_.l2_turn_ns;
    const bool shared = meet && lines < 4 * slices && visits > 4 * lines;
    const double turns = shared ? visits / std::min(lines, slices) * chip_.l2_turn_ns : 0;
    return std::max({hbm, partial_writes, turns});
  }

  const Outline& outline_;
  const Footprint& footprint_;
  const Chip& chip_;
  double cycle_ns_;
  double size_;
  double line_bytes_;
  double load_latency_ns_;
  double tile_;
  Transfer load_;
  Transfer store_;
};

}  // namespace

double estimate_ns(const Outline& outline, std::int64_t element_bytes, const Footprint& footprint,
                   const Chip& chip) {
  const double count = footprint.bytes / static_cast<double>(element_bytes);
  switch (outline.route) {
    case Route::ai_cpu: return 1000 * chip.ai_cpu_start_us + count * chip.ai_cpu_element_ns;
    case Route::dma:
      return chip.firmware_task_start_ns + chip.l2_latency_ns + chip.hbm_latency_ns +
             footprint.bytes / chip.link_device_copy_gb_per_s;
    case Route::cores: break;
  }
  return LaunchEstimator(outline, element_bytes, footprint, chip).on_cores_ns();
}

}  // namespace npusim::tuned
