#include "kernels/lib/tiled/tile_mover.hpp"

#include <algorithm>

#include "kernels/lib/tiled/tile_reorder.hpp"
#include "kernels/lib/tiled/tiled_data.hpp"

namespace npusim::kernels {
namespace {

TileExtents extents_of(const Region& tile) {
  TileExtents extents;
  std::ranges::transform(tile, extents.begin(), &Range::size);
  return extents;
}

}  // namespace

TileMover::TileMover(isa::Core& core, const TiledCopy& copy, DeviceAddress src, DeviceAddress dst)
    : io_{.core = core, .rules = copy.rules, .batching = copy.batching},
      copy_(copy),
      places_(copy),
      src_(src + copy.src_offset),
      dst_(dst + copy.dst_offset) {}

void TileMover::move(const Region& tile) {
  using enum isa::Pipe;
  isa::Core& core = io_.core;
  const auto slot = static_cast<int>(moved_ % copy_.buffers);
  const std::int64_t base = slot * places_.buffer_bytes;
  const auto pass = [&](isa::Pipe from, isa::Pipe to) {
    core.set_flag(from, to, slot);
    core.wait_flag(from, to, slot);
  };
  core.scalar_work(copy_.rules.scalar.tile_cycles);
  if (moved_ >= copy_.buffers) core.wait_flag(mte3, mte2, slot);
  load(tile, base);
  if (copy_.method == Method::gather && moved_ < copy_.buffers) {
    write_gather_offsets(io_, copy_, places_, base);
  }
  const std::optional<isa::Pipe> worker = reordering_pipe(copy_.method);
  if (worker) {
    pass(mte2, *worker);
    reorder_tile(io_, copy_, places_, base, extents_of(tile));
  }
  pass(worker.value_or(mte2), mte3);
  transfer(Direction::store, tile, base + places_.out_at);
  core.set_flag(mte3, mte2, slot);
  ++moved_;
}

void TileMover::finish() {
  for (int slot = 0; slot < std::min<std::int64_t>(moved_, copy_.buffers); ++slot) {
    io_.core.wait_flag(isa::Pipe::mte3, isa::Pipe::mte2, slot);
  }
  moved_ = 0;
}

void TileMover::load(Region tile, std::int64_t base) {
  bool padded = false;
  burst_end_ = BurstEnd::garbage;
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    const std::int64_t held = copy_.axes[k].size - copy_.axes[k].padding;
    if (tile[k].end <= held) continue;
    tile[k].end = std::max(held, tile[k].begin);
    padded = true;
    if (places_.in.in_run[k]) burst_end_ = BurstEnd::zeros;
  }
  if (padded) {
    io_.hand_over(isa::Pipe::mte2, isa::Pipe::vector);
    io_.issue(isa::Duplicate{.dst = {static_cast<isa::LocalAddress>(base)},
                             .lanes = isa::Lanes::counted(places_.in.bytes / 2)});
    io_.hand_over(isa::Pipe::vector, isa::Pipe::mte2);
    if (std::ranges::count(tile, 0, &Range::size) > 0) return;
  }
  transfer(Direction::load, tile, base);
}

void TileMover::transfer(Direction direction, const Region& tile, std::int64_t local) {
  const RunLayout& layout = direction == Direction::load ? places_.in : places_.out;
  Box box(layout.reach(extents_of(tile), copy_.element_bytes, true));
  transfer_from(0, direction, tile, 0, local, box);
}

// An axis whose steps in device memory are uneven takes a box for each even stretch.
void TileMover::transfer_from(std::size_t axis, Direction direction, const Region& tile,
                              std::int64_t offset, std::int64_t local, Box& box) {
  const bool loads = direction == Direction::load;
  const RunLayout& layout = loads ? places_.in : places_.out;
  for (; axis < max_tiled_axes; ++axis) {
    const AxisSteps& steps = loads ? places_.source[axis] : places_.result[axis];
    const auto [begin, end] = tile[axis];
    const std::int64_t pitch = layout.strides[axis];
    const auto loop = [&](std::int64_t count) {
      return loads ? Loop{count, steps.stride(), pitch} : Loop{count, pitch, steps.stride()};
    };
    if (steps.even_items(begin) >= end - begin) {
      offset += steps.offset_of(begin);
      if (!layout.in_run[axis] && pitch != 0) box.add(loop(end - begin));
      continue;
    }
    for (std::int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min(steps.even_items(at), end - at);
      Box stretch = box;
      stretch.add(loop(count));
      transfer_from(axis + 1, direction, tile, offset + steps.offset_of(at),
                    local + (at - begin) * pitch, stretch);
    }
    return;
  }
  const auto place = static_cast<isa::LocalAddress>(local);
  if (loads) {
    load_tile(io_, src_ + offset, place, box, burst_end_);
  } else {
    store_tile(io_, place, dst_ + offset, box);
  }
}

void run_share(isa::Core& core, const TiledCopy& copy, const CopySlots& slots) {
  core.scalar_work(copy.rules.scalar.setup_cycles);
  TileMover mover(core, copy, slots.src, slots.dst);
  mover.move_tiles(copy.share(core.block().index));
  mover.finish();
}

void generated_copy_program(isa::Core& core) {
  auto slots = core.read<CopySlots>(core.block().arguments);
  run_share(core, read_copy(core, slots.tiling), slots);
}

}  // namespace npusim::kernels
