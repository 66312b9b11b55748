// Tiling for kernels that treat their tensors as flat arrays, as the vendor's elementwise ones do.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"

namespace npusim::kernels {

struct FlatPlan {
  std::int64_t elements = 0;
  std::int64_t share = 1;  // of a block
  MoveRules rules;
  std::int32_t tile = 1;

  Range range_of(std::int64_t block) const {
    return piece_of({0, elements}, share, least_tail(), block);
  }
  Split tiles_of(const Range& range) const { return {range.size(), tile, least_tail()}; }

 private:
  // Whatever the type, no store is then shorter than the chip can make it.
  std::int32_t least_tail() const { return rules.unaligned ? 1 : isa::block_bytes; }
};

// The elements that each block takes. They number a multiple of 128, so the last cores may get
// none.
std::int64_t elementwise_share(std::int64_t elements, std::int64_t widest_bytes,
                               std::int64_t cores);

// A tile takes `held_bytes` of the buffer for each element. Throws if the buffer holds none.
FlatPlan plan_flat(std::int64_t elements, std::int64_t share, std::int64_t held_bytes,
                   const TilingRequest& request, const ScalarCosts& scalar);

// All of a tiling but its data.
Tiling tiling_of(const FlatPlan& plan);

}  // namespace npusim::kernels
