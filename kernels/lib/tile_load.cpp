// load_tile: by N-dimensional loads where the chip has them, otherwise by bursts.
#include "kernels/lib/bursts.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::Pipe;

// Moves loops from the box into one LoadNd: first those that pack bursts closer than blocks, which
// nothing else can do, then the longest.
isa::LoadNd take_nd_axes(const MoveRules& rules, Box& box) {
  const std::int64_t unit = rules.element_bytes;
  isa::LoadNd load{.element_bytes = rules.element_bytes, .rank = 0};
  const auto append = [&](const Loop& loop) {
    load.axes.at(load.rank++) = {loop.src / unit, static_cast<std::uint32_t>(loop.dst / unit),
                                 static_cast<std::uint32_t>(loop.count)};
  };
  const auto worth = [](const Loop& loop) -> std::int64_t {
    if (loop.src < 0 || loop.src >= max_nd_stride) return 0;
    return loop.dst % block_bytes != 0 ? INT64_MAX : loop.count;
  };
  if (box.bytes > unit) append({box.bytes / unit, unit, unit});
  while (load.rank < rules.max_dims) {
    const auto best = std::ranges::max_element(box.loops(), {}, worth);
    if (best == box.loops().end() || worth(*best) == 0) break;
    append(box.take(best - box.loops().begin()));
  }
  // Walking memory in order lets neighbouring bursts share requests.
  const std::span walked = std::span(load.axes).first(load.rank).subspan(box.bytes > unit ? 1 : 0);
  std::ranges::sort(walked, {}, &isa::LoadNd::Axis::src_stride);
  return load;
}

// Returns false, having done nothing, where bursts serve as well.
bool load_nd(TileCore io, DeviceAddress src, isa::LocalAddress dst, Box box) {
  const std::int64_t bursts = box.bursts();
  isa::LoadNd load = take_nd_axes(io.rules, box);
  if (box.bursts() == bursts) return false;
  box.for_each([&](std::int64_t from, std::int64_t to) {
    load.src = src + from;
    load.dst = dst + to;
    io.issue(load, io.where);
  });
  return true;
}

// Wipes what whole-block loads read past the end of each burst.
void zero_burst_ends(TileCore io, isa::LocalAddress dst, Box box) {
  const std::int64_t kept = box.bytes % block_bytes;
  if (kept % 2 != 0) {
    // The vector unit has no byte lanes.
    io.hand_over(Pipe::mte2, Pipe::scalar);
    box.for_each([&](std::int64_t, std::int64_t to) {
      io.issue(isa::ScalarWrite{.address = static_cast<std::uint64_t>(dst + to + box.bytes),
                                .bytes = 1});
    });
    io.hand_over(Pipe::scalar, Pipe::mte2);
    if (kept == block_bytes - 1) return;
  }
  const std::uint64_t mask = std::uint64_t{0xffff} >> ceil_div(kept, 2) << ceil_div(kept, 2);
  const Loop along = box.take_longest();
  const bool repeats = along.dst / block_bytes <= isa::max_repeats;
  io.hand_over(Pipe::mte2, Pipe::vector);
  box.for_each_piece(
      along, repeats ? isa::max_repeats : 1, [&](std::int64_t, std::int64_t to, std::int64_t rows) {
        io.issue(isa::Duplicate{
            .dst = {.address = static_cast<isa::LocalAddress>(dst + to + box.bytes - kept),
                    .repeat_stride =
                        static_cast<std::uint32_t>(repeats ? along.dst / block_bytes : 0)},
            .lanes = {.repeats = static_cast<std::uint32_t>(rows), .mask = {mask, 0}}});
      });
  io.hand_over(Pipe::vector, Pipe::mte2);
}

// A burst's last block is read from 32 bytes before its end, and the scalar unit shifts it there.
void load_exactly(TileCore io, DeviceAddress src, isa::LocalAddress dst, Box box) {
  const std::int64_t last_block = box.bytes - block_bytes;
  box.bytes = round_down(box.bytes, block_bytes);
  issue_bursts(io, Direction::load, src, dst, box);
  const Loop along = box.take_longest();
  io.hand_over(Pipe::mte3, Pipe::mte2);
  box.for_each_piece(along, staging_blocks,
                     [&](std::int64_t from, std::int64_t to, std::int64_t rows) {
                       issue_bursts(io, Direction::load, src + (from + last_block), io.rules.ub_end,
                                    row_of_bursts(block_bytes, {rows, along.src, block_bytes}));
                       io.hand_over(Pipe::mte2, Pipe::scalar);
                       scalar_copy(io.core, io.rules.ub_end, dst + to + last_block,
                                   row_of_bursts(block_bytes, {rows, block_bytes, along.dst}));
                       io.hand_over(Pipe::scalar, Pipe::mte2);
                     });
}

Box in_whole_blocks(const MoveRules& rules, Box box) {
  if (!rules.unaligned) box.bytes = round_up(box.bytes, block_bytes);
  return box;
}

}  // namespace

std::int64_t load_instructions(const MoveRules& rules, const Box& box) {
  if (rules.max_dims <= 2) {
    return burst_instructions(rules, Direction::load, in_whole_blocks(rules, box));
  }
  Box rest = box;
  take_nd_axes(rules, rest);
  return rest.bursts();
}

void load_tile(TileCore io, DeviceAddress src, isa::LocalAddress dst, Box box, BurstEnd end,
               isa::Core::Where where) {
  io.where = where;
  if (box.bytes == 0 || box.bursts() == 0) return;
  box.merge();
  const bool ragged = box.bytes % block_bytes != 0;
  if (end == BurstEnd::unread && ragged && box.bytes > block_bytes && !io.rules.unaligned) {
    return load_exactly(io, src, dst, box);
  }
  const bool zero_fill = end == BurstEnd::zeros && ragged;
  if (io.rules.max_dims > 2 && !zero_fill && load_nd(io, src, dst, box)) return;
  issue_bursts(io, Direction::load, src, dst, in_whole_blocks(io.rules, box), zero_fill);
  if (zero_fill && !io.rules.unaligned) zero_burst_ends(io, dst, box);
}

}  // namespace npusim::kernels
