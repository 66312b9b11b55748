#include "kernels/lib/cube/batched_product.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

std::int64_t products_in(std::span<const BatchAxis> batch) {
  std::int64_t products = 1;
  for (const BatchAxis& axis : batch) products *= axis.count;
  return products;
}

// Cores take neighbouring tiles at the same time, and share their factors in L2. But shallow
// factors have several rows in a line, for which they would queue, so each takes its own products.
bool works_apart(const ProductTiling& plan, std::int64_t products, std::int64_t cubes) {
  return plan.size.k <= plan.cube.l1_depth && products >= cubes;
}

// Cuts the longer side of the result into more patches until one takes half of L2.
void choose_patch(ProductTiling& plan, const TilingRequest& request) {
  const std::array<double, 2> tile{static_cast<double>(plan.cube.rows),
                                   static_cast<double>(plan.cube.columns)};
  const std::array<std::int64_t, 2> tiles{ceil_div(plan.size.m, plan.cube.rows),
                                          ceil_div(plan.size.n, plan.cube.columns)};
  const double room =
      request.chip.l2_mib * mib / 2 / static_cast<double>(element_bytes(request.dtype));
  std::array<std::int64_t, 2> patch{std::min<std::int64_t>(tiles[0], UINT16_MAX),
                                    std::min<std::int64_t>(tiles[1], UINT16_MAX)};
  while (patch[0] * patch[1] > 2 * request.cores) {
    const double rows = static_cast<double>(patch[0]) * tile[0];
    const double columns = static_cast<double>(patch[1]) * tile[1];
    if ((rows + columns) * static_cast<double>(plan.size.k) + rows * columns <= room) break;
    const std::size_t longer = patch[0] == 1 || (patch[1] > 1 && columns > rows) ? 1 : 0;
    patch[longer] = ceil_div(tiles[longer], ceil_div(tiles[longer], patch[longer] - 1));
  }
  plan.patch_rows = static_cast<std::uint16_t>(patch[0]);
  plan.patch_columns = static_cast<std::uint16_t>(patch[1]);
}

template <std::size_t Inputs>
void product_program(isa::Core& core) {
  const auto slots = core.read<std::array<DeviceAddress, Inputs + 2>>(core.block().arguments);
  const BatchedProduct products(core, slots.back(), core.block().index, core.block().count);
  const ProductTiling& plan = products.plan();
  CubePipeline pipeline(core, plan.cube);
  if (plan.sums_batches) core.issue(isa::SetAtomicAdd{plan.result_dtype});
  for (std::int64_t turn = 0; turn < products.turns(); ++turn) {
    const ProductTile tile = products.tile_at(turn);
    products.add(pipeline, tile, slots[0], slots[1]);
    if (plan.bias != BiasAlong::nothing) {
      const Range& along = plan.bias == BiasAlong::row ? tile.columns : tile.rows;
      pipeline.add_bias(slots[2] + (tile.at.bias + along.begin) * element_bytes(plan.cube.dtype),
                        plan.bias, tile.rows.size(), tile.columns.size());
    }
    const Range columns = stored_part(tile.columns, plan.size.n, plan.result_columns);
    const std::int64_t first =
        tile.at.result + tile.rows.begin * plan.result_columns + columns.begin;
    pipeline.store({slots[Inputs] + first * element_bytes(plan.result_dtype), plan.result_columns,
                    plan.result_dtype},
                   tile.rows.size(), columns.size());
  }
  if (plan.sums_batches) core.issue(isa::SetAtomicAdd{});
  pipeline.close();
}

}  // namespace

Tiling tile_products(const TilingRequest& request, ProductTiling& plan,
                     const std::vector<BatchAxis>& batch, std::int64_t products_per_load) {
  const std::int64_t products = products_in(std::span(batch).subspan(plan.sums_batches ? 1 : 0));
  const ProductBatch all{plan.size, products, plan.left_by_depth, plan.right_by_depth,
                         products_per_load};
  plan.cube = cube_rules(request, all, request.cores);
  plan.result_dtype = output_dtype(request.op, request.dtype);
  plan.batch_axes = static_cast<std::uint8_t>(batch.size());
  choose_patch(plan, request);
  const std::int64_t tiles =
      products * ceil_div(plan.size.m, plan.cube.rows) * ceil_div(plan.size.n, plan.cube.columns);
  Tiling tiling{.key = plan.bias == BiasAlong::nothing ? product_key::plain : product_key::biased,
                .blocks = std::min(request.cores, tiles),
                .strategy = all.is_thin() ? "thin" : "cube",
                .tile_shape = {plan.cube.rows, plan.cube.l1_depth, plan.cube.columns}};
  if (products > 1) tiling.key += product_key::batched;
  if (products > 1 && works_apart(plan, products, tiling.blocks)) tiling.key += product_key::apart;
  append_bytes(tiling.data, plan);
  for (const BatchAxis& axis : batch) append_bytes(tiling.data, axis);
  return tiling;
}

BatchedProduct::BatchedProduct(isa::Core& core, DeviceAddress tiling, std::int64_t cube,
                               std::int64_t cubes)
    : plan_(core.read<ProductTiling>(tiling)),
      batch_(plan_.batch_axes),
      end_of_tiling_(tiling + sizeof(ProductTiling) + std::ssize(batch_) * sizeof(BatchAxis)),
      rows_{plan_.size.m, plan_.cube.rows},
      columns_{plan_.size.n, plan_.cube.columns} {
  if (!batch_.empty()) {
    core.read_bytes(isa::Space::gm, raw(tiling + sizeof(ProductTiling)),
                    std::as_writable_bytes(std::span(batch_)));
  }
  if (plan_.sums_batches) summed_ = std::exchange(batch_.front(), {});
  const std::int64_t tiles = products_in(batch_) * rows_.pieces() * columns_.pieces();
  const bool apart = works_apart(plan_, products_in(batch_), cubes);
  const Range share = share_of(tiles, cube, cubes);
  first_tile_ = apart ? share.begin : cube;
  tile_step_ = apart ? 1 : cubes;
  turns_ = share.size();
}

// Tiles follow the diagonals of a patch, so that cores seldom want the same line at once.
ProductTile BatchedProduct::tile_at(std::int64_t turn) const {
  std::int64_t index = first_tile_ + turn * tile_step_;
  const auto take = [&index](std::int64_t each) {
    return std::exchange(index, index % each) / each;
  };
  ProductTile tile;
  std::int64_t product = take(rows_.pieces() * columns_.pieces());
  for (const BatchAxis& axis : batch_) {
    const std::int64_t at = std::exchange(product, product / axis.count) % axis.count;
    tile.at.left += at * axis.left;
    tile.at.right += at * axis.right;
    tile.at.bias += at * axis.bias;
    tile.at.result += at * axis.result;
  }
  const Range down =
      Split{rows_.pieces(), plan_.patch_rows}.piece(take(plan_.patch_rows * columns_.pieces()));
  const Range across =
      Split{columns_.pieces(), plan_.patch_columns}.piece(take(down.size() * plan_.patch_columns));
  const std::int64_t diagonal = index / std::lcm(down.size(), across.size());
  tile.rows = rows_.piece(down.begin + index % down.size());
  tile.columns = columns_.piece(across.begin + (index + diagonal) % across.size());
  return tile;
}

void BatchedProduct::add(CubePipeline& pipeline, const ProductTile& tile, DeviceAddress first_input,
                         DeviceAddress second_input) const {
  const std::int64_t size = element_bytes(plan_.cube.dtype);
  const auto part = [&](DeviceAddress first, std::int64_t side, std::int64_t depth, bool by_depth,
                        const Range& of_side) {
    return Factor{first, side, depth, by_depth ? side : depth, by_depth}.part(of_side, {0, depth},
                                                                              size);
  };
  if (plan_.left_input == 1) std::swap(first_input, second_input);
  for (std::int64_t term = 0; term < summed_.count; ++term) {
    pipeline.add_product(part(first_input + (tile.at.left + term * summed_.left) * size,
                              plan_.size.m, plan_.left_depth, plan_.left_by_depth, tile.rows),
                         part(second_input + (tile.at.right + term * summed_.right) * size,
                              plan_.right_side, plan_.right_depth, plan_.right_by_depth,
                              read_part(tile.columns, plan_.size.n, plan_.right_side)),
                         {tile.rows.size(), plan_.size.k, tile.columns.size()});
  }
}

Kernel product_kernel(std::string name, Tiling (*tile)(const TilingRequest&)) {
  Kernel kernel{.name = std::move(name),
                .tile = tile,
                .max_tiling_bytes = max_product_tiling_bytes,
                .code_bytes = cube_code_bytes};
  for (std::uint64_t key = 0; key < product_key::count; ++key) {
    const bool biased = (key & product_key::biased) != 0;
    kernel.variants.push_back(
        {.key = key, .cube = biased ? product_program<3> : product_program<2>});
  }
  return kernel;
}

}  // namespace npusim::kernels
