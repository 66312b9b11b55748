// store_tile, and how it stays exact on chips that write only whole 32-byte blocks.
#include "kernels/lib/bursts.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::Pipe;

// A burst's last block is written from 32 bytes before its end, over bytes that the whole blocks
// have just written. The scalar unit shifts those bytes to the start of a block first.
void store_burst_ends(TileCore io, isa::LocalAddress src, DeviceAddress dst, Box box) {
  const std::int64_t last_block = box.bytes - block_bytes;
  const Loop along = box.take_longest();
  box.for_each_piece(along, staging_blocks,
                     [&](std::int64_t from, std::int64_t to, std::int64_t rows) {
                       io.hand_over(Pipe::mte3, Pipe::scalar);
                       scalar_copy(io.core, src + from + last_block, io.rules.ub_end,
                                   row_of_bursts(block_bytes, {rows, along.src, block_bytes}));
                       io.hand_over(Pipe::scalar, Pipe::mte3);
                       issue_bursts(io, Direction::store, dst + (to + last_block), io.rules.ub_end,
                                    row_of_bursts(block_bytes, {rows, block_bytes, along.dst}));
                     });
}

// Reads the blocks that hold some short bursts, changes the bursts, and writes the blocks back.
// Bursts less than a block apart share one window.
void patch_bursts(TileCore io, isa::LocalAddress src, DeviceAddress dst, Box box) {
  const Loop along = box.take(0);
  const std::int64_t pitch = std::clamp<std::int64_t>(along.dst, 1, block_bytes);
  const std::int64_t limit = (staging_bytes - block_bytes) / pitch;
  box.for_each_piece(along, limit, [&](std::int64_t from, std::int64_t to, std::int64_t rows) {
    const std::int64_t windows = pitch < block_bytes ? 1 : rows;
    const std::int64_t bytes = round_up((rows - windows) * pitch + box.bytes, block_bytes);
    io.hand_over(Pipe::mte3, Pipe::mte2);
    issue_bursts(io, Direction::load, dst + to, io.rules.ub_end,
                 row_of_bursts(bytes, {windows, along.dst, block_bytes}));
    io.hand_over(Pipe::mte2, Pipe::scalar);
    scalar_copy(io.core, src + from, io.rules.ub_end,
                row_of_bursts(box.bytes, {rows, along.src, pitch}));
    io.hand_over(Pipe::scalar, Pipe::mte3);
    issue_bursts(io, Direction::store, dst + to, io.rules.ub_end,
                 row_of_bursts(bytes, {windows, block_bytes, along.dst}));
  });
  // A later store may land on bytes that were only written back.
  io.core.barrier(Pipe::mte3);
}

}  // namespace

std::int64_t store_instructions(const MoveRules& rules, const Box& box) {
  return burst_instructions(rules, Direction::store, box);
}

void store_tile(TileCore io, isa::LocalAddress src, DeviceAddress dst, Box box,
                isa::Core::Where where) {
  io.where = where;
  if (box.bytes == 0 || box.bursts() == 0) return;
  box.merge();
  if (io.rules.unaligned || box.bytes % block_bytes == 0) {
    issue_bursts(io, Direction::store, dst, src, box);
  } else if (box.bytes < block_bytes) {
    patch_bursts(io, src, dst, box);
  } else {
    Box whole_blocks = box;
    whole_blocks.bytes = round_down(box.bytes, block_bytes);
    issue_bursts(io, Direction::store, dst, src, whole_blocks);
    store_burst_ends(io, src, dst, box);
  }
}

}  // namespace npusim::kernels
