#include "kernels/lib/vector/rows.hpp"

#include <algorithm>
#include <limits>

#include "kernels/lib/block_moves.hpp"

namespace npusim::kernels {
namespace {

// Its results then start on a block in every piece.
constexpr std::int64_t most_strip_rows = 240;

// Rows are covered by an instruction for each, or by one for each strip of a repeat's width,
// whichever takes fewer.
class RowCover {
 public:
  RowCover(const VectorKind& kind, std::int64_t rows, const RowShape& shape)
      : pipe_(*kind.pipe),
        rows_(rows),
        columns_(shape.columns),
        strip_(isa::repeat_bytes / kind.lane_bytes()),
        pitch_blocks_(shape.pitch * kind.lane_bytes() / isa::block_bytes),
        by_row_(rows <= 2 * ceil_div(columns_, strip_) || pitch_blocks_ > isa::max_repeats) {}

  // Calls visit(operand, row, stride, lanes) for each instruction: its part of the rows that lie at
  // `address`, its first row, and by how many rows each of its repeats goes on. `in_turn` puts
  // barriers between the strips.
  void for_each(isa::LocalAddress address, bool in_turn, const auto& visit) const {
    const auto at = [&](std::int64_t row, std::int64_t strip) {
      return static_cast<isa::LocalAddress>(address + row * pitch_blocks_ * isa::block_bytes +
                                            strip * isa::repeat_bytes);
    };
    for (std::int64_t row = 0; by_row_ && row < rows_; ++row) {
      visit(isa::Operand{at(row, 0)}, row, 0U, isa::Lanes::counted(columns_));
    }
    for (std::int64_t strip = 0; !by_row_ && strip * strip_ < columns_; ++strip) {
      if (in_turn && strip > 0) pipe_.barrier();
      for (std::int64_t row = 0; row < rows_; row += most_strip_rows) {
        visit(
            isa::Operand{at(row, strip), 1, static_cast<std::uint32_t>(pitch_blocks_)}, row, 1U,
            isa::Lanes::leading(std::min(most_strip_rows, rows_ - row), columns_ - strip * strip_));
      }
    }
  }

 private:
  VectorPipe& pipe_;
  std::int64_t rows_, columns_, strip_, pitch_blocks_;
  bool by_row_;
};

Vector blank_as(VectorKind kind, Room room, std::int64_t count) {
  kind.room = room;
  kind.count = count;
  return blank(kind);
}

void spread_lanes(const TileCore& io, const VectorKind& kind, isa::LocalAddress dst,
                  isa::LocalAddress src) {
  const std::int64_t size = kind.lane_bytes();
  if (io.rules.has_gather) {
    return spread_units(io, src, dst, size, round_up(kind.count, isa::blocks_per_repeat));
  }
  Box box(size);
  box.add({isa::block_bytes / size, 0, size});
  box.add({kind.count, size, isa::block_bytes});
  io.hand_over(isa::Pipe::vector, isa::Pipe::scalar);
  scalar_copy(io.core, src, dst, box);
  io.hand_over(isa::Pipe::scalar, isa::Pipe::vector);
}

void repeat_blocks(const Vector& rows, const Vector& blocks, const RowShape& shape) {
  const VectorKind& kind = rows.kind;
  VectorPipe& pipe = *kind.pipe;
  if (pipe.io() == nullptr) return;
  pipe.barrier();
  for_each_half(rows, blocks, [&](isa::LocalAddress to, isa::LocalAddress from) {
    RowCover(kind, kind.count / shape.pitch, shape)
        .for_each(
            to, false,
            [&](isa::Operand row_part, std::int64_t row, std::uint32_t stride, isa::Lanes lanes) {
              const auto block = static_cast<isa::LocalAddress>(from + row * isa::block_bytes);
              pipe.issue(isa::Copy{row_part, {block, 0, stride}, lanes, kind.lane_bytes()});
            });
  });
}

// What leaves any other value as it is.
Vector neutral(isa::Arithmetic operation, const VectorKind& kind) {
  if (operation == isa::Arithmetic::add) return constant(kind, 0);
  const bool least = operation == isa::Arithmetic::maximum;
  if (kind.is_wide()) return least ? constant(kind, -0x1p63) : constant(kind, -0x1p63) + -1;
  const double infinity = std::numeric_limits<double>::infinity();  // int32 saturates
  return constant(kind, least ? -infinity : infinity);
}

// The hardware reduces only floats, so neighbours are combined until each row is one lane.
Vector fold_integer_rows(isa::Arithmetic operation, Vector rows, const RowShape& shape) {
  const Vector column = combine(isa::Arithmetic::bit_and, lane_numbers(rows.kind),
                                static_cast<double>(shape.pitch - 1));
  const Bits inside = compare(isa::Relation::less, column, static_cast<double>(shape.columns));
  rows = select(inside, rows, neutral(operation, rows.kind));
  for (std::int64_t left = shape.pitch; left > 1; left /= 2) {
    const Vector even = every_other(rows, 0);
    rows = combine(operation, every_other(rows, 1), even);
  }
  Vector folded = blank_as(rows.kind, Room::statistics, rows.kind.count);
  copy_into(folded, rows);
  return folded;
}

// Leaves each row one repeat wide.
Vector fold_strips(isa::Arithmetic operation, const Vector& rows, const RowShape& shape,
                   std::int64_t strip) {
  VectorKind kind = rows.kind;
  const RowCover cover(kind, kind.count / shape.pitch, shape);
  kind.count = kind.count / shape.pitch * strip;
  Vector folded = neutral(operation, kind);
  kind.pipe->barrier();
  cover.for_each(
      rows.place.address, true,
      [&](isa::Operand source, std::int64_t row, std::uint32_t stride, isa::Lanes lanes) {
        const isa::Operand sums{folded.place.after(row * isa::repeat_bytes).address, 1,
                                stride * std::uint32_t{isa::blocks_per_repeat}};
        kind.pipe->issue(isa::Binary{operation, kind.dtype, sums, source, sums, lanes});
      });
  return folded;
}

}  // namespace

Vector fill_blocks(const Vector& values, Room room) {
  const VectorKind& kind = values.kind;
  VectorPipe& pipe = *kind.pipe;
  Vector blocks = blank_as(kind, room, kind.count * isa::block_bytes / kind.lane_bytes());
  if (pipe.io() == nullptr) return blocks;
  pipe.barrier();
  for_each_half(blocks, values, [&](isa::LocalAddress to, isa::LocalAddress from) {
    spread_lanes(*pipe.io(), kind, to, from);
  });
  return blocks;
}

Vector fill_rows(const Vector& values, const RowShape& shape) {
  Vector rows = blank_as(values.kind, Room::tile, values.kind.count * shape.pitch);
  repeat_blocks(rows, fill_blocks(values, Room::tile), shape);
  return rows;
}

Vector rows_from_blocks(const Vector& blocks, const RowShape& shape) {
  const std::int64_t count = blocks.kind.count * blocks.kind.lane_bytes() / isa::block_bytes;
  Vector rows = blank_as(blocks.kind, Room::tile, count * shape.pitch);
  repeat_blocks(rows, blocks, shape);
  return rows;
}

Vector combine_rows(isa::Arithmetic operation, Vector rows, const Vector& blocks,
                    const RowShape& shape) {
  const VectorKind& kind = rows.kind;
  rows.place.lease.reset();  // so that the result may take its register
  Vector made = blank(kind);
  kind.pipe->barrier();
  RowCover(kind, kind.count / shape.pitch, shape)
      .for_each(made.place.address, false,
                [&](isa::Operand to, std::int64_t row, std::uint32_t stride, isa::Lanes lanes) {
                  isa::Operand from = to;
                  from.address = rows.place.after(to.address - made.place.address).address;
                  const isa::Operand block{blocks.place.after(row * isa::block_bytes).address, 0,
                                           stride};
                  kind.pipe->issue(isa::Binary{operation, kind.dtype, to, from, block, lanes,
                                               kind.pipe->overflows_to_infinity});
                });
  return made;
}

Vector repeat_rows(const Vector& rows, const Box& box, Room room) {
  VectorPipe& pipe = *rows.kind.pipe;
  Vector all = blank_as(rows.kind, room, box.bursts() * box.bytes / rows.kind.lane_bytes());
  if (pipe.io() == nullptr) return all;
  pipe.barrier();
  for_each_half(all, rows, [&](isa::LocalAddress to, isa::LocalAddress from) {
    copy_blocks(*pipe.io(), from, to, box);
  });
  return all;
}

Vector pack_rows(const Vector& rows, const RowShape& shape) {
  const VectorKind& kind = rows.kind;
  const std::int64_t count = kind.count / shape.pitch;
  Vector packed = blank_as(kind, kind.room, count * shape.columns);
  kind.pipe->barrier();
  for_each_half(packed, rows, [&](isa::LocalAddress to, isa::LocalAddress from) {
    kind.pipe->issue(isa::GatherMask{.dst = to,
                                     .src = from,
                                     .count = static_cast<std::uint32_t>(shape.columns),
                                     .period = 1,
                                     .element_bytes = kind.lane_bytes(),
                                     .repeats = static_cast<std::uint32_t>(count),
                                     .src_repeat_stride = static_cast<std::uint32_t>(
                                         shape.pitch * kind.lane_bytes() / isa::block_bytes)});
  });
  return packed;
}

Vector fold_layers(isa::Arithmetic operation, Vector vector, std::int64_t layers) {
  const std::int64_t layer = vector.kind.count / layers;
  for (; layers > 1; layers -= layers / 2) {
    // The halves are parts of a vector that is still held, so the result overlaps neither.
    const std::int64_t half = layers / 2 * layer;
    const std::int64_t kept = vector.kind.count - half;
    Vector folded = combine(operation, part_of(vector, 0, half), part_of(vector, kept, half));
    if (kept > half) copy_into(part_of(folded, half, layer), part_of(vector, half, layer));
    folded.kind.count = kept;
    vector = std::move(folded);
  }
  return vector;
}

Vector fold_rows(isa::Arithmetic operation, Vector rows, const RowShape& shape) {
  const VectorKind kind = rows.kind;
  if (!is_float(kind.dtype)) return fold_integer_rows(operation, std::move(rows), shape);
  const std::int64_t strip = isa::repeat_bytes / kind.lane_bytes();
  const std::int64_t count = kind.count / shape.pitch;
  if (shape.columns > strip) rows = fold_strips(operation, rows, shape, strip);
  const std::int64_t pitch_bytes = rows.kind.count / count * kind.lane_bytes();
  Vector folded = blank_as(kind, Room::statistics, count);
  kind.pipe->barrier();
  for (std::int64_t row = 0; row < count; row += most_strip_rows) {
    kind.pipe->issue(isa::WholeReduce{
        .operation = operation,
        .dtype = kind.dtype,
        .dst = folded.place.after(row * kind.lane_bytes()).address,
        .src = {rows.place.after(row * pitch_bytes).address, 1,
                static_cast<std::uint32_t>(pitch_bytes / isa::block_bytes)},
        .repeats = static_cast<std::uint32_t>(std::min(most_strip_rows, count - row)),
        .lanes = static_cast<std::uint32_t>(std::min(shape.columns, strip))});
  }
  return folded;
}

}  // namespace npusim::kernels
