#include "kernels/lib/cube/cube_rules.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/error.hpp"

namespace npusim::kernels {
namespace {

using isa::fractal_side;

// Both set by trial, from the scalar times of measured products.
constexpr UncertainCount cube_setup_operations{"cube set-up", 400, 100, 1000, Origin::fitted};
constexpr UncertainCount cube_load_operations{"cube load", 305, 250, 350, Origin::fitted};

constexpr std::int64_t longest_tile_side = 256;
constexpr std::int64_t basic_rows = 128;
constexpr std::int64_t deepest_product = 256;
// How much longer than at the port's rate the estimate takes a load to be, since cores share L2.
constexpr double contention = 1.3;

// The depths are 0 if the buffers cannot hold such a tile.
CubeRules with_tile(CubeRules rules, const Chip& chip, std::int64_t rows, std::int64_t columns,
                    std::int64_t products_per_load) {
  // A power of two, so that loads start on a line wherever the rows do.
  const auto depth_in = [&](std::int64_t buffer_kib, std::int64_t side) {
    const std::int64_t fitting = buffer_kib * kib / (2 * side * element_bytes(rules.dtype));
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
  };
  const std::int64_t sum_buffers = chip.cube_l0c_kib * kib / (rows * columns * 4);
  const std::int64_t in_l1 = depth_in(chip.cube_l1_kib, rows + columns);
  const std::int64_t in_l0 =
      std::min({depth_in(chip.cube_l0ab_kib, std::max(rows, columns)), in_l1, deepest_product});
  if (sum_buffers == 0 || in_l0 < fractal_side) return rules;
  rules.rows = static_cast<std::int16_t>(rows);
  rules.columns = static_cast<std::int16_t>(columns);
  rules.l0_depth = static_cast<std::int16_t>(in_l0);
  rules.l1_depth = static_cast<std::int16_t>(std::min(in_l1, products_per_load * in_l0));
  rules.sum_buffers = sum_buffers > 1 ? 2 : 1;
  return rules;
}

// The cycles of one tile on its busiest pipe. It only ranks.
double tile_estimate(const CubeRules& rules, const Chip& chip, const ProductBatch& products) {
  const std::int64_t size = element_bytes(rules.dtype);
  const std::int64_t k = products.size.k;
  // A request takes about as long for a part of a line as for all of it.
  const auto requests = [&](std::int64_t side, bool by_depth) {
    const std::int64_t depth = std::min<std::int64_t>(rules.l1_depth, k);
    const std::int64_t burst = (by_depth ? side : depth) * size;
    const double straddles = std::has_single_bit(static_cast<std::uint64_t>(burst)) ? 0 : 0.5;
    return static_cast<double>(by_depth ? depth : side) *
           (static_cast<double>(ceil_div(burst, chip.l2_line_bytes)) + straddles);
  };
  const auto loads = static_cast<double>(ceil_div(k, rules.l1_depth));
  const double request_cycles = contention * static_cast<double>(chip.l2_line_bytes) /
                                static_cast<double>(chip.dma_load_bytes_per_cycle);
  const double loading = loads * request_cycles *
                         (requests(rules.rows, products.left_by_depth) +
                          requests(rules.columns, products.right_by_depth));
  const double sums = rules.rows * rules.columns;
  const double multiplying = sums / isa::fractal_elements *
                             static_cast<double>(ceil_div(k, isa::depth_per_cycle(rules.dtype)));
  const double storing =
      sums * static_cast<double>(size) / static_cast<double>(chip.cube_fix_bytes_per_cycle);
  const double summing = std::max({multiplying, loading, loads * rules.load_cycles});
  return rules.sum_buffers > 1 ? std::max(summing, storing) : summing + storing;
}

}  // namespace

CubeRules cube_rules(const TilingRequest& request, const ProductBatch& products,
                     std::int64_t cores) {
  const ProductSize& size = products.size;
  const Chip& chip = request.chip;
  if (chip.cube_cores == 0) {
    fail(ErrorCode::not_supported, "{} needs the cube cores of a 910B; {} lacks them",
         op_name(request.op), chip.name);
  }
  const CubeRules untiled{.scalar = scalar_costs(request, cube_setup_operations),
                          .load_cycles = static_cast<std::int32_t>(cube_load_operations.on(chip) *
                                                                   chip.scalar_issue_cycles),
                          .dtype = request.dtype,
                          .overflows_to_infinity = chip.vector_has_infinity_mode};
  const auto longest = [](std::int64_t extent) {
    return std::min(longest_tile_side, round_up(extent, fractal_side));
  };
  CubeRules best;
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t columns = longest(size.n); columns > 0; columns -= fractal_side) {
    for (std::int64_t rows = longest(size.m); rows > 0; rows -= fractal_side) {
      const CubeRules rules = with_tile(untiled, chip, rows, columns, products.products_per_load);
      if (rules.l0_depth == 0) continue;
      const std::int64_t tiles =
          products.count * ceil_div(size.m, rows) * ceil_div(size.n, columns);
      // For thin products, the measured block counts are those of the fewest loaded bytes.
      const double each = products.is_thin() ? static_cast<double>(rows + columns)
                                             : tile_estimate(rules, chip, products);
      const double estimate = static_cast<double>(ceil_div(tiles, cores)) * each;
      if (estimate >= least) continue;
      least = estimate;
      best = rules;
    }
  }
  // Only a graph's compiler fits large tiles to the cores. At run time they have one shape.
  const CubeRules basic =
      with_tile(untiled, chip, basic_rows, longest_tile_side, products.products_per_load);
  const bool takes_basic =
      request.mode == LaunchMode::eager && best.sum_buffers == 1 && basic.l0_depth > 0 &&
      products.count * (size.m / basic_rows) * (size.n / longest_tile_side) >= 2 * cores;
  return takes_basic && !products.is_thin() ? basic : best;
}

MoveRules mixed_move_rules(const TilingRequest& request, const ScalarCosts& scalar) {
  if (!request.chip.dma_unaligned) {
    fail(ErrorCode::not_supported, "{} needs the unaligned moves of a 910B; {} lacks them",
         kernel_name(request.op), request.chip.name);
  }
  return move_rules(request.chip, element_bytes(request.dtype), scalar);
}

}  // namespace npusim::kernels
