#include "kernels/lib/bursts.hpp"

#include <numeric>

namespace npusim::kernels {
namespace {

using isa::block_bytes;

constexpr std::int64_t max_aligned_gap = isa::max_aligned_blocks * block_bytes;

// Elsewhere the time would stray from the loop's: shorter bursts share lines with other cores,
// whose turns depend on the exact order, and longer ones wait for the window.
bool may_go_singly(std::int64_t bytes) { return bytes >= block_bytes && bytes <= kib; }

// One instruction takes every `period`-th turn of a loop. A period above 1 makes the gap whole
// blocks where it must be, and keeps overlapping bursts from needing a negative one.
struct BurstAxis {
  std::size_t index = SIZE_MAX;
  std::int64_t period = 1;
  std::int64_t instructions = 1;
};

std::int64_t gm_stride(Direction direction, const Loop& loop) {
  return direction == Direction::load ? loop.src : loop.dst;
}

std::int64_t local_stride(Direction direction, const Loop& loop) {
  return direction == Direction::load ? loop.dst : loop.src;
}

BurstAxis choose_axis(const MoveRules& rules, Direction direction, const Box& box,
                      Batching batching) {
  const std::int64_t bursts = box.bursts();
  BurstAxis best{.instructions = bursts};
  if (batching == Batching::none) return best;
  for (std::size_t index = 0; index < box.loops().size(); ++index) {
    const Loop& loop = box.loops()[index];
    const std::int64_t stride = gm_stride(direction, loop);
    if (stride <= 0 || local_stride(direction, loop) <= 0) continue;
    if (batching == Batching::whole_blocks && (stride % block_bytes != 0 || stride < box.bytes)) {
      continue;
    }
    const std::int64_t step = rules.unaligned ? 1 : block_bytes / std::gcd(stride, block_bytes);
    const std::int64_t period = round_up(ceil_div(box.bytes, stride), step);
    const std::int64_t max_gap = rules.unaligned ? isa::max_unaligned_gap : max_aligned_gap;
    if (period >= loop.count || period * stride - box.bytes > max_gap) continue;
    const std::int64_t instructions =
        bursts / loop.count * period * ceil_div(loop.count, period * isa::max_bursts);
    if (instructions < best.instructions) best = {index, period, instructions};
  }
  return best;
}

isa::Bursts make_bursts(std::int64_t bytes, std::int64_t count, std::int64_t gm_pitch,
                        std::int64_t local_pitch) {
  isa::Bursts bursts{.count = count, .bytes = bytes};
  if (count > 1) {
    bursts.gm_gap_bytes = gm_pitch - bytes;
    bursts.local_gap_blocks = local_pitch / block_bytes - ceil_div(bytes, block_bytes);
  }
  bursts.unaligned = bytes % block_bytes != 0 || bursts.gm_gap_bytes % block_bytes != 0 ||
                     bursts.gm_gap_bytes > max_aligned_gap;
  return bursts;
}

}  // namespace

std::int64_t burst_instructions(const MoveRules& rules, Direction direction, const Box& box) {
  return choose_axis(rules, direction, box, Batching::any).instructions;
}

void issue_bursts(TileCore io, Direction direction, DeviceAddress gm, std::int64_t local, Box box,
                  bool zero_fill) {
  BurstAxis axis = choose_axis(io.rules, direction, box, io.batching);
  bool singly = false;
  const bool is_restricted = io.batching == Batching::whole_blocks || io.batching == Batching::none;
  if (axis.index == SIZE_MAX && is_restricted && may_go_singly(box.bytes)) {
    const BurstAxis loop = choose_axis(io.rules, direction, box, Batching::any);
    singly = loop.period == 1;
    if (singly) axis = loop;
  }
  const Loop along = box.take(axis.index);
  const auto issue = [&](Loop at, std::int64_t count) {
    isa::Bursts bursts = make_bursts(box.bytes, count, gm_stride(direction, along) * axis.period,
                                     local_stride(direction, along) * axis.period);
    bursts.element_bytes = io.rules.element_bytes;
    bursts.singly = singly && count > 1;
    const DeviceAddress gm_address = gm + gm_stride(direction, at);
    const auto local_address = static_cast<isa::LocalAddress>(local + local_stride(direction, at));
    if (direction == Direction::store) {
      io.issue(isa::Store{gm_address, local_address, bursts}, io.where);
    } else if (zero_fill && bursts.unaligned) {
      io.issue(isa::Load{local_address, gm_address, bursts, isa::Padding{}}, io.where);
    } else {
      io.issue(isa::Load{local_address, gm_address, bursts}, io.where);
    }
  };
  box.for_each_piece(along, singly ? isa::max_single_bursts : axis.period * isa::max_bursts,
                     [&](std::int64_t src, std::int64_t dst, std::int64_t count) {
                       for (std::int64_t phase = 0; phase < std::min(axis.period, count); ++phase) {
                         issue({.src = src + phase * along.src, .dst = dst + phase * along.dst},
                               axis.period == 1 ? count : ceil_div(count - phase, axis.period));
                       }
                     });
}

}  // namespace npusim::kernels
