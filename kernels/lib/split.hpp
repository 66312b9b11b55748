// How an axis is split into tiles, and how tiles are dealt to blocks.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/units.hpp"

namespace npusim::kernels {

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

// One of the pieces of `step` items into which a range falls, or an empty one past the last. A last
// piece below `least_tail` borrows from the one before it.
inline Range piece_of(const Range& whole, std::int64_t step, std::int64_t least_tail,
                      std::int64_t index) {
  const auto edge = [&](std::int64_t at) {
    if (at >= whole.size()) return whole.end;
    return whole.begin + (at == 0 ? 0 : std::min(at, whole.size() - least_tail));
  };
  return {edge(index * step), edge((index + 1) * step)};
}

// An axis in such pieces, of `tile` items.
struct Split {
  std::int64_t size = 1;
  std::int32_t tile = 1;
  std::int32_t least_tail = 1;

  bool whole() const { return tile >= size; }
  std::int64_t pieces() const { return ceil_div(size, tile); }
  Range piece(std::int64_t index) const { return piece_of({0, size}, tile, least_tail, index); }
};

// The neighbouring tiles that one of `blocks` blocks takes. Shares differ by at most one tile, and
// blocks past the last take none.
inline Range share_of(std::int64_t tiles, std::int64_t block, std::int64_t blocks) {
  const auto edge = [&](std::int64_t index) {
    return std::min(tiles, index * (tiles / blocks) + std::min(index, tiles % blocks));
  };
  return {edge(block), edge(block + 1)};
}

}  // namespace npusim::kernels
