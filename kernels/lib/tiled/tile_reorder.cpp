#include "kernels/lib/tiled/tile_reorder.hpp"

#include <utility>
#include <vector>

#include "kernels/lib/block_moves.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::LocalAddress;
using isa::Pipe;

// Every element from one layout to another, both magnified.
Box elements_between(const RunLayout& from, const RunLayout& to, const TileExtents& extents,
                     std::int64_t element_bytes, std::int64_t scale = 1) {
  Box box(element_bytes * scale);
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    box.add({extents[k], from.strides[k] * scale, to.strides[k] * scale});
  }
  return box;
}

class TileReorderer {
 public:
  TileReorderer(TileCore io, const TiledCopy& copy, const TilePlaces& places, std::int64_t base,
                const TileExtents& extents)
      : io_(io),
        copy_(copy),
        places_(places),
        extents_(extents),
        size_(copy.element_bytes),
        in_(base),
        scratch_(base + places.scratch_at),
        out_(base + places.out_at) {}

  void run() {
    switch (copy_.method) {
      case Method::direct:
      case Method::picked: return;
      case Method::blocks: return copy_blocks(io_, in_, out_, elements());
      case Method::transpose: return transpose();
      case Method::lanes: return through_lanes();
      case Method::gather: return gather();
      case Method::scalar: return scalar_copy(io_.core, in_, out_, elements());
      case Method::fill: return fill();
    }
  }

 private:
  Box elements() const { return elements_between(places_.in, places_.out, extents_, size_); }

  void transpose() const {
    Matrices matrices{size_, places_.out.reach(extents_, size_, true) / size_,
                      places_.in.reach(extents_, size_, true) / size_, places_.in.pitch,
                      places_.out.pitch};
    for (std::size_t k = 0; k < max_tiled_axes; ++k) {
      if (places_.in.in_run[k] || places_.out.in_run[k]) continue;
      matrices.batch.add({extents_[k], places_.in.strides[k], places_.out.strides[k]});
    }
    transpose_matrices(io_, in_, out_, matrices);
  }

  // The sixteen lanes are the rows of each matrix, so that a block holds the same unit of each.
  Matrices into_lanes(const RunLayout& whole, const RunLayout& lane, std::int64_t pitch) const {
    Box runs(lane.pitch);
    for (std::size_t k = 0; k < max_tiled_axes; ++k) {
      if (lane.in_run[k] || lane.strides[k] == 0) continue;
      runs.add({extents_[k], whole.strides[k], lane.strides[k]});
    }
    runs.merge();
    Matrices matrices{lane_unit(copy_), lane_count, runs.bytes / lane_unit(copy_), pitch,
                      block_bytes};
    for (const Loop& loop : runs.loops()) {
      matrices.batch.add({loop.count, loop.src, loop.dst * lane_spread(copy_)});
    }
    return matrices;
  }

  static Matrices undone(const Matrices& done) {
    Matrices matrices{done.unit_bytes, done.columns, done.rows, done.dst_pitch, done.src_pitch};
    for (const Loop& loop : done.batch.loops())
      matrices.batch.add({loop.count, loop.dst, loop.src});
    return matrices;
  }

  void reorder_lanes() const {
    const RunLayout& from = places_.lane_in;
    const RunLayout& to = places_.lane_out;
    const std::int64_t spread = lane_spread(copy_);
    TileExtents others = extents_;
    if (!copy_.copy_axis) {
      return copy_blocks(io_, scratch_, in_, elements_between(from, to, others, size_, spread));
    }
    const std::size_t k = *copy_.copy_axis;
    const Loop along{std::exchange(others[k], 1), from.strides[k] * spread, to.strides[k] * spread};
    copy_bursts(io_, scratch_, in_, elements_between(from, to, others, size_, spread), along);
  }

  // A tile that fills one lane is read into all sixteen, and comes out sixteen times.
  void through_lanes() {
    std::int64_t in_pitch = 0;
    std::int64_t out_pitch = skewed(places_.out.bytes);
    if (const auto axis = copy_.lane_axis) {
      extents_[*axis] = places_.lane_items;
      in_pitch = places_.lane_items * places_.in.strides[*axis];
      out_pitch = places_.lane_items * places_.out.strides[*axis];
    }
    transpose_matrices(io_, in_, scratch_, into_lanes(places_.in, places_.lane_in, in_pitch));
    io_.core.barrier(Pipe::vector);
    reorder_lanes();
    io_.core.barrier(Pipe::vector);
    transpose_matrices(io_, in_, out_,
                       undone(into_lanes(places_.out, places_.lane_out, out_pitch)));
  }

  void gather() const {
    io_.issue(isa::Gather{
        .dst = static_cast<LocalAddress>(out_),
        .src = static_cast<LocalAddress>(in_),
        .src_bytes = static_cast<std::uint32_t>(places_.in.bytes),
        .offsets = static_cast<LocalAddress>(scratch_),
        .count = static_cast<std::uint32_t>(places_.out.reach(extents_, size_, false) / size_),
        .element_bytes = static_cast<std::uint8_t>(size_)});
  }

  void cast(std::int64_t dst, std::int64_t src, std::int64_t count, DType to, DType from) const {
    io_.issue(isa::Cast{static_cast<LocalAddress>(dst), static_cast<LocalAddress>(src),
                        static_cast<std::uint32_t>(count), to, from});
  }

  // The vector unit cannot spread what is wider than its lanes.
  void spread_values(std::int64_t values, std::int64_t size, std::int64_t count) const {
    if (size == 2 || (size == 4 && copy_.rules.has_gather)) {
      return spread_units(io_, values, scratch_, size, count);
    }
    Box box(size);
    box.add({copy_.block_elements(), 0, size});
    for (std::size_t k = 1; k < max_tiled_axes; ++k) {
      const std::int64_t stride = places_.in.strides[k];
      if (stride != 0) box.add({extents_[k], stride, stride * copy_.block_elements()});
    }
    io_.hand_over(Pipe::vector, Pipe::scalar);
    scalar_copy(io_.core, values, scratch_, box);
    io_.hand_over(Pipe::scalar, Pipe::vector);
  }

  // Bytes pass through float16, since the vector unit has no lanes for them.
  void fill() const {
    const std::int64_t widening = size_ == 1 ? 2 : 1;
    const std::int64_t count =
        round_up(places_.in.reach(extents_, size_, false), block_bytes) / size_;
    const std::int64_t wide_in = scratch_ + places_.in.bytes * copy_.block_elements();
    const std::int64_t wide_out = wide_in + 2 * places_.in.bytes;
    if (size_ == 1) {
      cast(wide_in, in_, count, DType::float16, DType::uint8);
      io_.core.barrier(Pipe::vector);
    }
    spread_values(size_ == 1 ? wide_in : in_, size_ * widening, count);
    io_.core.barrier(Pipe::vector);

    Box box(block_bytes);
    box.add({ceil_div(extents_[0] * size_ * widening, block_bytes), 0, block_bytes});
    for (std::size_t k = 1; k < max_tiled_axes; ++k) {
      box.add({extents_[k], places_.in.strides[k] * copy_.block_elements(),
               places_.out.strides[k] * widening});
    }
    copy_blocks(io_, scratch_, size_ == 1 ? wide_out : out_, box);
    if (size_ != 1) return;
    io_.core.barrier(Pipe::vector);
    cast(out_, wide_out, places_.out.reach(extents_, size_, false), DType::uint8, DType::float16);
  }

  TileCore io_;
  const TiledCopy& copy_;
  const TilePlaces& places_;
  TileExtents extents_;
  std::int64_t size_;
  std::int64_t in_;
  std::int64_t scratch_;
  std::int64_t out_;
};

}  // namespace

std::optional<Pipe> reordering_pipe(Method method) {
  if (method == Method::direct || method == Method::picked) return std::nullopt;
  return method == Method::scalar ? Pipe::scalar : Pipe::vector;
}

void reorder_tile(TileCore io, const TiledCopy& copy, const TilePlaces& places, std::int64_t base,
                  const TileExtents& extents) {
  TileReorderer(io, copy, places, base, extents).run();
}

void write_gather_offsets(TileCore io, const TiledCopy& copy, const TilePlaces& places,
                          std::int64_t base) {
  const TileExtents extents = full_tile(copy);
  // Entries between runs are never stored, but must still point into the buffer.
  std::vector<std::uint32_t> offsets(places.out.reach(extents, copy.element_bytes, false) /
                                     copy.element_bytes);
  elements_between(places.in, places.out, extents, copy.element_bytes)
      .for_each([&](std::int64_t from, std::int64_t to) {
        offsets[to / copy.element_bytes] = static_cast<std::uint32_t>(from);
      });
  auto address = static_cast<std::uint64_t>(base + places.scratch_at);
  for (const std::uint32_t offset : offsets) {
    io.issue(isa::ScalarWrite{.address = address, .bits = offset});
    address += sizeof(offset);
  }
  io.hand_over(Pipe::scalar, Pipe::vector);
}

}  // namespace npusim::kernels
