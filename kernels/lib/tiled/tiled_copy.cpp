#include "kernels/lib/tiled/tiled_copy.hpp"

namespace npusim::kernels {

TiledAxis::TiledAxis(std::span<const Loop> loops) {
  for (const Loop& loop : loops) {
    if (loop.count != 1) parts.push_back(loop);
    size *= loop.count;
  }
  per_block = size;
}

std::int64_t TiledCopy::elements() const {
  std::int64_t count = 1;
  for (const TiledAxis& axis : axes) count *= axis.size;
  return count;
}

std::int64_t TiledCopy::shares() const {
  std::int64_t count = 1;
  for (const TiledAxis& axis : axes) count *= ceil_div(axis.size, axis.per_block);
  return count;
}

Region TiledCopy::share(std::int64_t index) const {
  Region region;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const TiledAxis& axis = axes[k];
    const std::int64_t pieces = ceil_div(axis.size, axis.per_block);
    if (pieces == 0) return {};
    region[k] = piece_of({0, axis.size}, axis.per_block, axis.least_tail, index % pieces);
    index /= pieces;
  }
  return index == 0 ? region : Region{};
}

std::vector<Loop> loops_of(const View& src, const View& dst, std::int64_t element_bytes) {
  std::vector<Loop> loops;
  for (std::size_t k = dst.shape.size(); k-- > 0;) {
    if (dst.shape[k] == 1) continue;
    loops.push_back({dst.shape[k], src.strides[k] * element_bytes, dst.strides[k] * element_bytes});
  }
  return loops;
}

std::vector<Loop> merged(const std::vector<Loop>& loops) {
  std::vector<Loop> fewer;
  for (const Loop& loop : loops) {
    if (!fewer.empty() && loop.src == fewer.back().src * fewer.back().count &&
        loop.dst == fewer.back().dst * fewer.back().count) {
      fewer.back().count *= loop.count;
    } else {
      fewer.push_back(loop);
    }
  }
  return fewer;
}

Loop take_row(std::vector<Loop>& loops, std::int64_t element_bytes) {
  if (loops.empty() || loops.front().src != element_bytes || loops.front().dst != element_bytes) {
    return {1, element_bytes, element_bytes};
  }
  const Loop row = loops.front();
  loops.erase(loops.begin());
  return row;
}

}  // namespace npusim::kernels
