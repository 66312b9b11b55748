#include "kernels/lib/tiled/tile_fitting.hpp"

#include <algorithm>
#include <cstdlib>

#include "kernels/lib/tiled/tile_places.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

constexpr std::int64_t vendor_buffer_bytes = 192 * kib - 256;

bool fits(const TiledCopy& copy) {
  return TilePlaces(copy).buffer_bytes * copy.buffers <= buffer_bytes(copy);
}

// Halves the longest side of the tile, but cuts rows last. Returns false when none is left to cut.
bool halve_tile(TiledCopy& copy) {
  TiledAxis& row = copy.axes[0];
  const bool keeps_rows = row.in_run && copy.method != Method::transpose;
  TiledAxis& longest = *std::ranges::max_element(std::span(copy.axes).subspan(keeps_rows ? 1 : 0),
                                                 {}, &TiledAxis::tile);
  TiledAxis& axis = longest.tile > 1 ? longest : row;
  if (axis.tile == 1) return false;
  axis.tile /= 2;
  if (axis.tile > copy.block_elements()) axis.tile = round_down(axis.tile, copy.block_elements());
  return true;
}

void shrink_to_fit(TiledCopy& copy) {
  if (fits(copy)) return;
  TiledCopy smaller = copy;
  // Sixteen lanes are not worth rows that must be cut short.
  while (halve_tile(smaller) && (!copy.lane_axis || smaller.axes[0].tile * 4 > copy.axes[0].tile)) {
    if (!fits(smaller)) continue;
    copy = smaller;
    return;
  }
  if (!copy.lane_axis) fail(ErrorCode::internal, "a tile of one element does not fit the buffer");
  copy.lane_axis.reset();
  shrink_to_fit(copy);
}

struct CutRun {
  TiledAxis* axis = nullptr;     // along which tiles cut the stored run, if they do
  std::int64_t least_items = 1;  // that then make a block
};

CutRun cut_run_of(TiledCopy& copy) {
  const RunLayout out = TilePlaces(copy).out;
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (out.in_run[k] && !copy.axes[k].whole()) {
      return {&copy.axes[k], ceil_div(block_bytes, out.strides[k])};
    }
  }
  return {};
}

// A short tail borrows from the piece before it, which must have enough to spare.
bool can_lend(const CutRun& run) {
  return run.least_items == 1 || run.axis->tile >= 2 * run.least_items;
}

// Whether each stored run has the block from its start on to itself.
bool runs_lie_apart(const TiledCopy& copy) {
  const RunLayout out = TilePlaces(copy).out;
  std::vector<Loop> loops;
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    if (out.in_run[k] && !copy.axes[k].whole()) return false;
    if (!out.in_run[k]) std::ranges::copy(copy.axes[k].parts, std::back_inserter(loops));
  }
  std::ranges::sort(loops, {}, [](const Loop& loop) { return std::abs(loop.dst); });
  std::int64_t reached = block_bytes;
  for (const Loop& loop : loops) {
    if (std::abs(loop.dst) < reached) return false;
    reached += (loop.count - 1) * std::abs(loop.dst);
  }
  return true;
}

}  // namespace

TiledCopy new_copy(const TilingRequest& request, const UncertainCount& setup_operations) {
  const std::int64_t size = element_bytes(request.dtype);
  return {.rules = move_rules(request.chip, size, scalar_costs(request, setup_operations)),
          .element_bytes = size};
}

std::int64_t buffer_bytes(const MoveRules& rules) {
  return std::min<std::int64_t>(rules.ub_end, max_move_bytes);
}

std::int64_t scaled_bytes(const MoveRules& rules, std::int64_t bytes) {
  return std::max(round_down(bytes * buffer_bytes(rules) / vendor_buffer_bytes, block_bytes),
                  2 * block_bytes);
}

bool stretch(TiledCopy& copy, std::size_t axis, std::int64_t most, std::int64_t room_bytes,
             std::int64_t granule) {
  TiledAxis& grown = copy.axes[axis];
  const std::int64_t share = std::min(grown.size, grown.per_block);
  grown.tile = 1;
  room_bytes = std::max(room_bytes, TilePlaces(copy).buffer_bytes);
  std::int64_t fitting = 1;
  for (std::int64_t high = std::min({most, share, room_bytes}), tried = high; fitting < high;
       tried = ceil_div(fitting + high, 2)) {
    grown.tile = tried;
    if (TilePlaces(copy).buffer_bytes <= room_bytes) {
      fitting = tried;
    } else {
      high = tried - 1;
    }
  }
  grown.tile = fitting == share || fitting < granule ? fitting : round_down(fitting, granule);
  return grown.whole();
}

bool lanes_hold_inner_axes(TiledCopy copy) {
  for (std::size_t k = 0; k < max_tiled_axes; ++k) {
    TiledAxis& axis = copy.axes[k];
    axis.tile = k < copy.lane_axis.value() ? std::min(axis.size, axis.per_block) : 1;
  }
  return fits(copy);
}

void deal_tiles(TiledCopy& copy, std::int64_t cores) {
  const auto tiles = [](const TiledAxis& axis) { return ceil_div(axis.size, axis.tile); };
  TiledAxis& most = *std::ranges::max_element(copy.axes, {}, tiles);
  most.split_over(cores, most.tile);
}

void settle(TiledCopy& copy) {
  for (TiledAxis& axis : copy.axes) {
    axis.tile = std::clamp<std::int64_t>(axis.tile, 1, std::min(axis.size, axis.per_block));
  }
  if (copy.rules.unaligned) return shrink_to_fit(copy);

  for (CutRun run = cut_run_of(copy); !can_lend(run); run = cut_run_of(copy)) {
    run.axis->tile = std::min(run.axis->size, 2 * run.least_items);
    run.axis->per_block = std::max(run.axis->per_block, run.axis->tile);
  }
  shrink_to_fit(copy);
  const CutRun run = cut_run_of(copy);
  const std::int64_t run_bytes =
      TilePlaces(copy).out.reach(full_tile(copy), copy.element_bytes, true);
  copy.patches = !can_lend(run) || run_bytes < block_bytes;
  if (!copy.patches && run.axis != nullptr) run.axis->least_tail = run.least_items;
  if (copy.patches && !runs_lie_apart(copy)) leave_to_one_block(copy);
}

void leave_to_one_block(TiledCopy& copy) {
  for (TiledAxis& axis : copy.axes) axis.per_block = axis.size;
}

}  // namespace npusim::kernels
