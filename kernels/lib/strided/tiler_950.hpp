// The ways in which the vendor's kernels for the 950 copy. Each needs one feature of the chip, so
// any chip that has the feature runs that mode, and the 910B's kernel in place of the others.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/lib/strided/copy_axes.hpp"
#include "kernels/lib/strided/tile_walk.hpp"

namespace npusim::kernels {

struct Mode950 {
  std::uint64_t key = 0;
  std::string_view name;
};

struct Tiled950 {
  Mode950 mode;
  CopyPlan plan;
};

// Whether the chip can run any of the modes.
bool has_950_modes(const Chip& chip);

enum class TileForm : std::uint8_t {
  result_rows,  // the result's innermost axes, as far as they fit
  square,       // first a side of the source's innermost axes, and then the same
};

class Tiler950 {
 public:
  Tiler950(const TilingRequest& request, const CopyJob& job);
  // Of the operator's source view, into a dense result.
  explicit Tiler950(const TilingRequest& request);

  std::int64_t element_bytes() const { return element_bytes_; }
  std::int64_t bytes() const { return bytes_; }
  // What is dense on both sides, and the axes around it in the result's order.
  std::int64_t row_bytes() const { return merged_.inner_bytes(); }
  std::span<const CopyAxis> outer() const { return merged_.axes().subspan(1); }
  Box box() const { return whole_box(merged_); }
  std::int64_t rank() const { return std::ssize(outer()) + (row_bytes() > element_bytes_ ? 1 : 0); }
  std::int64_t buffer_bytes() const { return merged_.rules.ub_end; }

  // These return nothing where the chip lacks their feature, or the axes are beyond it.
  using Outcome = std::optional<Tiled950>;
  Outcome by_rows(Mode950 mode) const;
  Outcome by_gather(Mode950 mode, TileForm form) const;
  Outcome by_fill(Mode950 mode) const;
  Outcome by_nddma(Mode950 mode, TileForm form, int buffers) const;
  Outcome by_threads(Mode950 mode, std::int64_t most_threads) const;

 private:
  Outcome in_tiles(Mode950 mode, Strategy strategy, TileForm form, int buffers) const;

  const TilingRequest& request_;
  std::int64_t element_bytes_;
  std::int64_t bytes_;
  CopyPlan merged_;
};

Tiling tiling_of(const Tiled950& tiled, const TilingRequest& request);

// Adds a variant for each mode, and room for their tiling.
Kernel with_modes(Kernel kernel, std::span<const Mode950> modes);

}  // namespace npusim::kernels
