// load_tile: by bursts, or by looped or N-dimensional loads where the chip has them and they gain.
#include <optional>

#include "kernels/lib/bursts.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::Pipe;

constexpr std::int64_t max_buffer_stride = 1 << 20;  // in elements, and exclusive

// One load, and the loops round it that it leaves to the kernel.
struct Walk {
  isa::LoadNd load;
  Box rest;
};

bool packs(const Loop& loop) { return loop.dst % block_bytes != 0; }

// Takes first the loops that pack bursts closer than blocks, which nothing else can do, and then
// the longest.
Walk walk_of(const MoveRules& rules, const Box& box, bool looped) {
  const std::int64_t unit = rules.element_bytes;
  Walk walk{{.element_bytes = rules.element_bytes, .rank = 0, .looped = looped}, box};
  auto& [load, rest] = walk;
  const auto append = [&load = walk.load, unit](const Loop& loop) {
    load.axes.at(load.rank++) = {loop.src / unit, static_cast<std::uint32_t>(loop.dst / unit),
                                 static_cast<std::uint32_t>(loop.count)};
  };
  const auto worth = [unit](const Loop& loop) -> std::int64_t {
    if (loop.src < 0 || loop.src >= max_nd_stride || loop.dst / unit >= max_buffer_stride) return 0;
    return packs(loop) ? INT64_MAX : loop.count;
  };
  if (looped || box.bytes > unit) append({box.bytes / unit, unit, unit});
  const std::size_t first_loop = load.rank;
  while (load.rank < (looped ? isa::max_looped_dims : rules.max_dims)) {
    const auto best = std::ranges::max_element(rest.loops(), {}, worth);
    if (best == rest.loops().end() || worth(*best) == 0) break;
    append(rest.take(best - rest.loops().begin()));
  }
  // NDDMA walks memory in order, so that neighbouring bursts share requests.
  std::ranges::sort(std::span(load.axes).first(load.rank).subspan(first_loop), {},
                    [looped](const isa::LoadNd::Axis& axis) {
                      return looped ? std::int64_t{axis.dst_stride} : axis.src_stride;
                    });
  return walk;
}

// Nothing where plain bursts serve as well. The box is merged.
std::optional<Walk> choose_walk(const MoveRules& rules, const Box& box, Batching batching) {
  if ((!rules.has_loops && rules.max_dims <= 2) || box.loops().empty()) return std::nullopt;
  const auto packed = std::ranges::count_if(box.loops(), packs);
  const std::int64_t by_bursts =
      packed > 0 ? INT64_MAX : burst_instructions(rules, Direction::load, box);
  const bool forced = batching == Batching::by_nddma;
  if (rules.has_loops && !forced &&
      (packed == 0 || (packed == 1 && box.loops()[0].dst == box.bytes && packs(box.loops()[0])))) {
    Walk walk = walk_of(rules, box, true);
    return walk.rest.bursts() < by_bursts ? std::optional(walk) : std::nullopt;
  }
  if (rules.max_dims <= 2) return std::nullopt;
  // It is slower to start and to move bytes, so it gains only in place of many short moves.
  Walk walk = walk_of(rules, box, false);
  const bool gains =
      by_bursts / 16 >= walk.rest.bursts() && box.bursts() * box.bytes / by_bursts < kib;
  return (forced || gains) && walk.load.rank > 0 ? std::optional(walk) : std::nullopt;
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

std::int64_t load_instructions(const MoveRules& rules, const Box& box, Batching batching) {
  if (const auto walk = choose_walk(rules, box, batching)) return walk->rest.bursts();
  return burst_instructions(rules, Direction::load, in_whole_blocks(rules, box));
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
  if (auto walk = zero_fill ? std::nullopt : choose_walk(io.rules, box, io.batching)) {
    return walk->rest.for_each([&, &load = walk->load](std::int64_t from, std::int64_t to) {
      load.src = src + from;
      load.dst = dst + to;
      io.issue(load, io.where);
    });
  }
  issue_bursts(io, Direction::load, src, dst, in_whole_blocks(io.rules, box), zero_fill);
  if (zero_fill && !io.rules.unaligned) zero_burst_ends(io, dst, box);
}

}  // namespace npusim::kernels
