// Where a tile of a TiledCopy lies in the unified buffer: as loaded, as stored, and in between.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/lib/tiled/tiled_copy.hpp"

namespace npusim::kernels {

using TileExtents = std::array<std::int64_t, max_tiled_axes>;

inline TileExtents full_tile(const TiledCopy& copy) {
  TileExtents extents;
  std::ranges::transform(copy.axes, extents.begin(), &TiledAxis::tile);
  return extents;
}

// An axis in the source, or in the result.
class AxisSteps {
 public:
  AxisSteps() = default;
  AxisSteps(const TiledAxis& axis, std::int64_t Loop::* side);

  bool is_even() const { return parts_.size() <= 1; }
  std::int64_t stride() const { return parts_.empty() ? 0 : parts_.front().stride; }
  std::int64_t offset_of(std::int64_t index) const;
  // How many items from this one on lie `stride` apart.
  std::int64_t even_items(std::int64_t index) const {
    return is_even() ? INT64_MAX : parts_.front().count - index % parts_.front().count;
  }

 private:
  struct Part {
    std::int64_t count;
    std::int64_t stride;
  };
  std::vector<Part> parts_;
};

// A tile in the buffer, as runs that mirror a stretch of device memory. Each starts on a block.
struct RunLayout {
  TileExtents strides{};  // 0 where all items of an axis are the same one
  std::array<bool, max_tiled_axes> in_run{};
  std::int64_t run_bytes = 0;
  std::int64_t pitch = 0;
  std::int64_t bytes = 0;

  // From the first byte to past the last: of one run, or of all.
  std::int64_t reach(const TileExtents& extents, std::int64_t element_bytes, bool one_run) const;
};

struct TilePlaces {
  explicit TilePlaces(const TiledCopy& copy);

  std::array<AxisSteps, max_tiled_axes> source, result;
  RunLayout in, out;
  // With Method::lanes: what one lane holds of each.
  RunLayout lane_in, lane_out;
  std::int64_t lane_items = 0;

  // The input lies at 0. All three count from the start of a buffer.
  std::int64_t scratch_at = 0;
  std::int64_t out_at = 0;
  std::int64_t buffer_bytes = 0;
};

// What the transposes of Method::lanes move as one, and how much larger a block is.
inline std::int64_t lane_unit(const TiledCopy& copy) { return copy.element_bytes == 1 ? 1 : 2; }
inline std::int64_t lane_spread(const TiledCopy& copy) {
  return isa::block_bytes / lane_unit(copy);
}

}  // namespace npusim::kernels
