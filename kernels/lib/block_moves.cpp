#include "kernels/lib/block_moves.hpp"

#include <numeric>

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::blocks_per_repeat;

constexpr std::int64_t square_side = 16;
constexpr std::int64_t max_copy_stride = isa::max_repeats / blocks_per_repeat * block_bytes;

std::uint32_t in_blocks(std::int64_t bytes) {
  return static_cast<std::uint32_t>(bytes / block_bytes);
}

// The cycles to reach `blocks` blocks that lie `stride` bytes apart, one a cycle in each group.
std::int64_t bank_cycles(const Chip& chip, std::int64_t blocks, std::int64_t stride) {
  if (stride == 0) return 1;
  return ceil_div(blocks,
                  chip.ub_bank_groups / std::gcd(stride / block_bytes, chip.ub_bank_groups));
}

// A loop of the box as one instruction: CopyBlocks takes whole bursts, and Copy one block of each.
struct BlockAxis {
  std::size_t index = SIZE_MAX;
  bool whole_bursts = true;
  std::int64_t instructions = 1;
};

BlockAxis choose_block_axis(const Box& box) {
  const std::int64_t bursts = box.bursts();
  const std::int64_t blocks = box.bytes / block_bytes;
  BlockAxis best{.instructions = bursts};
  for (std::size_t index = 0; index < box.loops().size(); ++index) {
    const Loop& loop = box.loops()[index];
    const bool single = loop.src >= 0 && std::max(loop.src, loop.dst) <= max_copy_stride;
    const bool whole = loop.src >= box.bytes && (blocks > 2 || !single);
    if (!single && !whole) continue;
    const std::int64_t instructions =
        bursts / loop.count * (whole ? ceil_div(loop.count, isa::max_bursts) : blocks);
    if (instructions < best.instructions) best = {index, whole, instructions};
  }
  return best;
}

isa::Operand strided_operand(std::int64_t address, std::int64_t stride) {
  return {static_cast<isa::LocalAddress>(address), in_blocks(stride),
          in_blocks(stride * blocks_per_repeat)};
}

double issue_cycles(const Chip& chip, const MoveRules& rules, std::int64_t instructions) {
  return static_cast<double>(instructions *
                             (chip.scalar_issue_cycles + rules.scalar.instruction_cycles));
}

// The squares of the matrices, as steps between instructions. Squares of bytes fill half a
// block each way, so each pair of halves has its own.
Box squares(const Matrices& matrices, bool src_high, bool dst_high) {
  const std::int64_t halves = matrices.unit_bytes == 1 ? 2 : 1;
  const std::int64_t width = matrices.square().columns * halves;
  const std::int64_t height = matrices.square().rows * halves;
  Box box = matrices.batch;
  box.add(
      {ceil_div(std::max<std::int64_t>(matrices.columns - (src_high ? square_side : 0), 0), width),
       width * matrices.unit_bytes, width * matrices.dst_pitch});
  box.add(
      {ceil_div(std::max<std::int64_t>(matrices.rows - (dst_high ? square_side : 0), 0), height),
       height * matrices.src_pitch, height * matrices.unit_bytes});
  return box;
}

// Where the i-th block of a square's result goes. With 4-byte units, the even blocks come from the
// first eight source blocks and the odd ones from the rest.
std::int64_t dst_offset(const Matrices& matrices, std::int64_t i) {
  if (matrices.unit_bytes != 4) return i * matrices.dst_pitch;
  const std::int64_t odd_offset =
      matrices.square().rows == square_side ? block_bytes : square_side / 2 * matrices.dst_pitch;
  return i / 2 * matrices.dst_pitch + i % 2 * odd_offset;
}

void transpose_squares(TileCore io, std::int64_t src, std::int64_t dst, const Matrices& matrices,
                       bool src_high, bool dst_high) {
  Box box = squares(matrices, src_high, dst_high);
  if (box.bursts() == 0) return;
  if (src_high) dst += square_side * matrices.dst_pitch;
  if (dst_high) src += square_side * matrices.src_pitch;
  const Loop along = box.take_longest();
  isa::TransposeBlocks square{.element_bytes = static_cast<std::uint8_t>(matrices.unit_bytes),
                              .dst_high_half = dst_high,
                              .src_high_half = src_high};
  const Square shape = matrices.square();
  isa::TransposeBlocks first;
  for (std::int64_t i = 0, row = 0, block = 0; i < square_side; ++i) {
    first.src[i] = src + row * matrices.src_pitch + block * block_bytes;
    first.dst[i] = dst + dst_offset(matrices, i);
    if (++row < shape.rows) continue;
    row = 0;
    ++block;
  }
  box.for_each_piece(along, isa::max_repeats,
                     [&](std::int64_t from, std::int64_t to, std::int64_t repeats) {
                       for (std::int64_t i = 0; i < square_side; ++i) {
                         square.src[i] = first.src[i] + static_cast<isa::LocalAddress>(from);
                         square.dst[i] = first.dst[i] + static_cast<isa::LocalAddress>(to);
                       }
                       square.repeats = repeats;
                       square.src_repeat_stride = repeats > 1 ? in_blocks(along.src) : 0;
                       square.dst_repeat_stride = repeats > 1 ? in_blocks(along.dst) : 0;
                       io.issue(square, io.where);
                     });
}

}  // namespace

void copy_blocks(TileCore io, std::int64_t src, std::int64_t dst, Box box) {
  box.merge();
  const BlockAxis axis = choose_block_axis(box);
  const Loop along = box.take(axis.index);
  if (!axis.whole_bursts) {
    box.add({box.bytes / block_bytes, block_bytes, block_bytes});
    box.for_each([&](std::int64_t from, std::int64_t to) {
      io.issue(isa::Copy{.dst = strided_operand(dst + to, along.dst),
                         .src = strided_operand(src + from, along.src),
                         .lanes = isa::Lanes::counted(along.count * block_bytes / 2)});
    });
    return;
  }
  copy_bursts(io, src, dst, box, along);
}

void copy_bursts(TileCore io, std::int64_t src, std::int64_t dst, const Box& box,
                 const Loop& along) {
  box.for_each_piece(
      along, isa::max_bursts, [&](std::int64_t from, std::int64_t to, std::int64_t count) {
        io.issue(
            isa::CopyBlocks{.dst = static_cast<isa::LocalAddress>(dst + to),
                            .src = static_cast<isa::LocalAddress>(src + from),
                            .count = static_cast<std::uint32_t>(count),
                            .blocks = in_blocks(box.bytes),
                            .dst_gap_blocks = count > 1 ? in_blocks(along.dst - box.bytes) : 0,
                            .src_gap_blocks = count > 1 ? in_blocks(along.src - box.bytes) : 0});
      });
}

double copy_blocks_cycles(const Chip& chip, const MoveRules& rules, Box box) {
  box.merge();
  const BlockAxis axis = choose_block_axis(box);
  std::int64_t cycles = box.bursts() * ceil_div(box.bytes, isa::repeat_bytes);
  if (!axis.whole_bursts) {
    const Loop& along = box.loops()[axis.index];
    cycles = axis.instructions * ceil_div(along.count, blocks_per_repeat) *
             std::max(bank_cycles(chip, blocks_per_repeat, along.src),
                      bank_cycles(chip, blocks_per_repeat, along.dst));
  }
  return std::max(static_cast<double>(cycles), issue_cycles(chip, rules, axis.instructions));
}

void transpose_matrices(TileCore io, std::int64_t src, std::int64_t dst, const Matrices& matrices) {
  const bool has_halves = matrices.unit_bytes == 1;
  for (const bool dst_high : {false, true}) {
    if (dst_high && !(has_halves && matrices.rows > square_side)) return;
    // Both halves land in the same blocks.
    if (dst_high) io.core.barrier(isa::Pipe::vector);
    transpose_squares(io, src, dst, matrices, false, dst_high);
    if (has_halves) transpose_squares(io, src, dst, matrices, true, dst_high);
  }
}

double transpose_cycles(const Chip& chip, const MoveRules& rules, const Matrices& matrices) {
  const auto [rows, columns] = matrices.square();
  const std::int64_t repeats =
      matrices.batch.bursts() * ceil_div(matrices.rows, rows) * ceil_div(matrices.columns, columns);
  const std::int64_t each = std::max({std::int64_t{2}, bank_cycles(chip, rows, matrices.src_pitch),
                                      bank_cycles(chip, columns, matrices.dst_pitch)});
  const std::int64_t instructions =
      ceil_div(repeats, squares(matrices, false, false).take_longest().count);
  return std::max(static_cast<double>(repeats * each), issue_cycles(chip, rules, instructions));
}

void spread_units(TileCore io, std::int64_t src, std::int64_t dst, std::int64_t unit_bytes,
                  std::int64_t count) {
  if (!io.rules.has_gather || unit_bytes == 1) {
    // A matrix whose rows are all the same one has each unit fill a row of its transpose.
    transpose_matrices(io, src, dst,
                       {.unit_bytes = unit_bytes,
                        .rows = block_bytes / unit_bytes,
                        .columns = count,
                        .dst_pitch = block_bytes});
    return;
  }
  // An even number of repeats keeps the next source on a block.
  Box(0).for_each_piece(
      {count / blocks_per_repeat, blocks_per_repeat * unit_bytes, isa::repeat_bytes},
      isa::max_repeats - 1, [&](std::int64_t from, std::int64_t to, std::int64_t repeats) {
        io.issue(isa::BlockBroadcast{.dst = {static_cast<isa::LocalAddress>(dst + to)},
                                     .src = static_cast<isa::LocalAddress>(src + from),
                                     .repeats = static_cast<std::uint32_t>(repeats),
                                     .element_bytes = static_cast<std::uint8_t>(unit_bytes)});
      });
}

}  // namespace npusim::kernels
