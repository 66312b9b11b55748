// A copy as the vendor's kernels see it: up to four axes, each cut into the blocks' shares and
// those into tiles. A kernel's tiling chooses all of that, and the way through the buffer.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

// What happens to a tile between its load and its store.
enum class Method : std::uint8_t {
  direct,     // nothing; axis 0, if it is in the runs, is dense on both sides
  picked,     // the kernel's own program fills it, in the order of the result
  blocks,     // rows of whole blocks are reordered by copies
  transpose,  // 16x16 transposes, between the run that is loaded and the one that is stored
  lanes,      // transposes make each element a block, copies reorder those, and transposes undo it
  gather,     // Gather, through offsets that the scalar unit writes one by one
  scalar,     // the scalar unit moves each element
  fill,       // each value fills a block, and the block a row along axis 0
};

inline constexpr std::size_t max_tiled_axes = 4;
inline constexpr std::int64_t lane_count = 16;

// One or more axes of the tensors, counted as one.
struct TiledAxis {
  TiledAxis() = default;
  explicit TiledAxis(std::span<const Loop> loops);
  explicit TiledAxis(const Loop& loop) : TiledAxis(std::span(&loop, 1)) {}

  std::vector<Loop> parts;  // innermost first
  std::int64_t size = 1;
  std::int64_t per_block = 1;  // starts as the whole axis
  std::int64_t tile = 1;
  std::int64_t least_tail = 1;
  std::int64_t padding = 0;  // this many items at the end are not in the source, and become zeros
  // One burst of a load spans the axis, gaps and all, unless tiles cut one of a smaller stride.
  bool in_run = false;
  // One burst of a store takes it in too, provided that the result is dense up to there.
  bool out_run = true;

  bool whole() const { return tile >= size; }
  // Gives the blocks equal shares of whole granules, so the last ones may get nothing.
  void split_over(std::int64_t blocks, std::int64_t granule = 1) {
    per_block = round_up(ceil_div(size, blocks), granule);
  }
};

// A range along each axis.
using Region = std::array<Range, max_tiled_axes>;

struct TiledCopy {
  // Bytes from each operand's address to the element at index 0.
  std::int64_t src_offset = 0;
  std::int64_t dst_offset = 0;
  MoveRules rules;
  std::int64_t element_bytes = 1;
  Method method = Method::direct;
  Batching batching = Batching::any;
  int buffers = 1;
  // With Method::lanes, the 16 lanes share out this axis. Without one, the tile fills one lane.
  std::optional<std::size_t> lane_axis;
  // Each of its copies runs along this axis. Without one, they are as few as can be.
  std::optional<std::size_t> copy_axis;
  // Stores rewrite bytes around their bursts, so other cores must keep away.
  bool patches = false;
  std::array<TiledAxis, max_tiled_axes> axes;  // the result's innermost first

  std::int64_t block_elements() const { return isa::block_bytes / element_bytes; }
  bool is_whole_blocks(std::int64_t count) const {
    return count * element_bytes % isa::block_bytes == 0;
  }
  std::int64_t elements() const;

  // The shares form a grid, in which axis 0 turns fastest. Those past the last are empty.
  std::int64_t shares() const;
  Region share(std::int64_t index) const;

  // Calls visit(tile) for the tiles of a region, which start at its corner.
  template <class Visit>
  void for_each_tile(Region region, const Visit& visit) const {
    walk<max_tiled_axes>(region, visit);
  }

 private:
  template <std::size_t Depth, class Visit>
  void walk(Region region, const Visit& visit) const {
    if constexpr (Depth == 0) {
      visit(region);
    } else {
      const TiledAxis& axis = axes[Depth - 1];
      const Range whole = region[Depth - 1];
      for (std::int64_t index = 0; index * axis.tile < whole.size(); ++index) {
        region[Depth - 1] = piece_of(whole, axis.tile, axis.least_tail, index);
        walk<Depth - 1>(region, visit);
      }
    }
  }
};

// The axes of a copy that are longer than 1, innermost first, with strides in bytes.
std::vector<Loop> loops_of(const View& src, const View& dst, std::int64_t element_bytes);

// Joins neighbours that continue each other on both sides.
std::vector<Loop> merged(const std::vector<Loop>& loops);

// Removes and returns the innermost loop if it is dense on both sides; otherwise, one element.
Loop take_row(std::vector<Loop>& loops, std::int64_t element_bytes);

}  // namespace npusim::kernels
