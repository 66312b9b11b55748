#include "kernels/lib/tiled/tile_places.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/lib/block_moves.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using Steps = std::array<AxisSteps, max_tiled_axes>;

// Lays the axes that have no stride yet one after another, above the runs.
void stack_axes(RunLayout& layout, const TileExtents& extents, const auto& takes_room) {
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (layout.in_run[k] || layout.strides[k] != 0 || !takes_room(k)) continue;
    layout.strides[k] = layout.bytes;
    layout.bytes *= extents[k];
  }
}

bool ends_run(const TiledCopy& copy, std::size_t axis) {
  return !copy.axes[axis].whole() || axis == copy.lane_axis;
}

RunLayout loaded_run(const TiledCopy& copy, const Steps& source, const TileExtents& extents) {
  const auto may_join = [&](std::size_t k) {
    return copy.axes[k].in_run && source[k].is_even() && source[k].stride() > 0;
  };
  std::int64_t last_stride = INT64_MAX;
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (may_join(k) && ends_run(copy, k)) last_stride = std::min(last_stride, source[k].stride());
  }
  RunLayout layout{.run_bytes = copy.element_bytes};
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    layout.in_run[k] = may_join(k) && source[k].stride() <= last_stride;
    if (!layout.in_run[k]) continue;
    layout.strides[k] = source[k].stride();
    layout.run_bytes += (extents[k] - 1) * source[k].stride();
  }
  layout.bytes = layout.pitch = round_up(layout.run_bytes, block_bytes);
  return layout;
}

RunLayout stored_run(const TiledCopy& copy, const Steps& result, const TileExtents& extents) {
  RunLayout layout{.run_bytes = copy.element_bytes};
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    const TiledAxis& axis = copy.axes[k];
    if (axis.size == 1) continue;
    if (!axis.out_run || !result[k].is_even() || result[k].stride() != layout.run_bytes) break;
    if (axis.in_run && copy.method == Method::transpose) break;
    layout.in_run[k] = true;
    layout.strides[k] = layout.run_bytes;
    layout.run_bytes *= extents[k];
    if (ends_run(copy, k) || copy.method == Method::fill) break;
  }
  layout.bytes = layout.pitch = round_up(layout.run_bytes, block_bytes);
  return layout;
}

// Each buffer has a row for each column of the other, and room for whole squares.
void cross_runs(RunLayout& in, RunLayout& out, std::int64_t unit) {
  const Square square = square_of(unit, out.run_bytes);
  // Very short rows are not skewed, so that those that follow each other move as one burst.
  const auto pitch = [unit](std::int64_t run_bytes, std::int64_t units) {
    const std::int64_t granule = std::max(block_bytes, units * unit);
    return run_bytes <= 2 * block_bytes ? round_up(run_bytes, granule) : skewed(run_bytes, granule);
  };
  in.pitch = pitch(in.run_bytes, square.columns);
  out.pitch = pitch(out.run_bytes, square.rows);
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (out.in_run[k]) in.strides[k] = out.strides[k] / unit * in.pitch;
    if (in.in_run[k]) out.strides[k] = in.strides[k] / unit * out.pitch;
  }
  in.bytes = round_up(out.run_bytes / unit, square.rows) * in.pitch;
  out.bytes = round_up(in.run_bytes / unit, square.columns) * out.pitch;
}

std::pair<RunLayout, RunLayout> lay_out(const TiledCopy& copy, const TilePlaces& places,
                                        const TileExtents& extents) {
  RunLayout in = loaded_run(copy, places.source, extents);
  RunLayout out = stored_run(copy, places.result, extents);
  const auto always = [](std::size_t) { return true; };
  if (copy.method == Method::direct) {
    stack_axes(in, extents, always);
    return {in, in};
  }
  if (copy.method == Method::transpose) cross_runs(in, out, copy.element_bytes);
  stack_axes(out, extents, always);
  if (copy.method == Method::picked) return {{.strides = out.strides}, out};
  stack_axes(in, extents, [&](std::size_t k) {
    return !places.source[k].is_even() || places.source[k].stride() != 0;
  });
  return {in, out};
}

// Each lane starts on a block, in both buffers.
std::int64_t items_in_lane(const TilePlaces& places, std::size_t axis, std::int64_t extent) {
  std::int64_t granule = 1;
  for (const RunLayout* layout : {&places.in, &places.out}) {
    granule = std::max(granule, block_bytes / std::gcd(layout->strides[axis], block_bytes));
  }
  return round_up(ceil_div(extent, lane_count), granule);
}

// The steps of this method go to and fro between two halves, and end in the second.
void place_lanes(const TiledCopy& copy, TileExtents extents, TilePlaces& places) {
  places.lane_in = places.in;
  places.lane_out = places.out;
  std::int64_t out_bytes = lane_count * skewed(places.out.bytes);
  if (const auto axis = copy.lane_axis) {
    extents[*axis] = places.lane_items = items_in_lane(places, *axis, extents[*axis]);
    std::tie(places.lane_in, places.lane_out) = lay_out(copy, places, extents);
    extents[*axis] *= lane_count;
    std::tie(places.in, places.out) = lay_out(copy, places, extents);
    out_bytes = places.out.bytes;
  }
  const std::int64_t spread = lane_spread(copy);
  places.scratch_at = places.out_at =
      std::max(places.in.bytes + block_bytes, places.lane_out.bytes * spread);
  places.buffer_bytes = places.out_at + std::max(out_bytes, places.lane_in.bytes * spread);
}

std::int64_t scratch_bytes(const TiledCopy& copy, const TilePlaces& places) {
  if (copy.method == Method::gather) return places.out.bytes / copy.element_bytes * 4;
  if (copy.method != Method::fill) return 0;
  // Bytes pass through float16, on the way in and on the way out.
  const std::int64_t widened = copy.element_bytes == 1 ? places.in.bytes + places.out.bytes : 0;
  return places.in.bytes * copy.block_elements() + 2 * widened;
}

}  // namespace

AxisSteps::AxisSteps(const TiledAxis& axis, std::int64_t Loop::* side) {
  for (const Loop& loop : axis.parts) {
    if (!parts_.empty() && loop.*side == parts_.back().stride * parts_.back().count) {
      parts_.back().count *= loop.count;
    } else {
      parts_.push_back({loop.count, loop.*side});
    }
  }
}

std::int64_t AxisSteps::offset_of(std::int64_t index) const {
  if (is_even()) return index * stride();
  std::int64_t offset = 0;
  for (const Part& part : parts_) {
    offset += index % part.count * part.stride;
    index /= part.count;
  }
  return offset;
}

std::int64_t RunLayout::reach(const TileExtents& extents, std::int64_t element_bytes,
                              bool one_run) const {
  std::int64_t reached = element_bytes;
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (in_run[k] || !one_run) reached += (extents[k] - 1) * strides[k];
  }
  return reached;
}

TilePlaces::TilePlaces(const TiledCopy& copy) {
  const TileExtents extents = full_tile(copy);
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    source[k] = {copy.axes[k], &Loop::src};
    result[k] = {copy.axes[k], &Loop::dst};
  }
  std::tie(in, out) = lay_out(copy, *this, extents);
  if (copy.method == Method::lanes) {
    place_lanes(copy, extents, *this);
    return;
  }
  if (copy.method != Method::direct && copy.method != Method::picked) {
    scratch_at = in.bytes;
    out_at = scratch_at + scratch_bytes(copy, *this);
  }
  buffer_bytes = out_at + out.bytes;
}

}  // namespace npusim::kernels
