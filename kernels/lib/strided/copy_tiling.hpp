// Host tiling of a strided copy.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/kernel.hpp"
#include "kernels/lib/strided/copy_axes.hpp"
#include "kernels/lib/strided/copy_estimate.hpp"
#include "kernels/lib/strided/tile_layout.hpp"
#include "kernels/lib/strided/tile_target.hpp"

namespace npusim::kernels {

std::string_view strategy_name(Strategy strategy);

// Simpler tilings are considered first, and a later one must promise this much more.
inline constexpr double worthwhile_gain = 1.02;

// Keeps whichever of the tilings that it is asked to consider promises to be fastest.
class CopyPlanner {
 public:
  CopyPlanner(const CopyJob& job, const TilingRequest& request);

  // Returns nothing if the strategy cannot do the copy.
  std::optional<CopyEstimate> consider(const TileTarget& target, Strategy strategy);

  bool has_plan() const { return best_.has_value(); }
  // Throws if the buffer held no tile.
  const CopyPlan& best() const;

 private:
  bool could_differ(TileStyle style, Strategy strategy) const;
  std::optional<CopyEstimate> consider(const TileTarget& target, Strategy strategy,
                                       TileStyle style);

  const TilingRequest& request_;
  bool empty_;
  CopyPlan merged_;
  std::optional<CopyPlan> best_;
  double best_cycles_ = 0;
};

// Tiles the job with the strategy that promises to be fastest. Throws if the buffer holds no tile.
CopyPlan plan_copy(const CopyJob& job, const TilingRequest& request, const TileTarget& target);

// The tiling of a kernel that runs these plans one after another.
Tiling tiling_of(std::span<const CopyPlan> plans, const TilingRequest& request);

// The job that makes a view dense.
CopyJob dense_copy_of(const View& view);

}  // namespace npusim::kernels
