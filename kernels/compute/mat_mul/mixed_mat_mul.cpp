// Each cube core leaves tiles of float32 sums in a ring in the workspace, for its two vector cores.
#include "kernels/compute/mat_mul/mixed_mat_mul.hpp"

#include <algorithm>
#include <utility>

#include "kernels/lib/cube/row_pass.hpp"
#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

using isa::LocalAddress;
using isa::Pipe;

constexpr std::uint64_t mixed_key = product_key::count;  // apart from the measured ones
constexpr std::int64_t ring_tiles = 4;
constexpr std::uint8_t tile_ready_flag = 0;
constexpr std::uint8_t tile_taken_flag = 1;

// Two slots each of sums, bias and results, and the bias as float32.
constexpr std::int64_t epilogue_buffers = 7;

struct MixedSlots {
  DeviceAddress sync, left, right, bias, output, ring, tiling;
};

// Follows the products' own tiling data.
struct EpilogueTiling {
  MoveRules rules;
  Epilogue epilogue;
  std::uint8_t step_rows = 0;
};

std::int64_t ring_tile_bytes(const CubeRules& cube) {
  return std::int64_t{4} * cube.rows * cube.columns;
}

DeviceAddress place_in_ring(const MixedSlots& slots, const CubeRules& cube, std::int64_t block,
                            std::int64_t turn) {
  return slots.ring + (block * ring_tiles + turn % ring_tiles) * ring_tile_bytes(cube);
}

void mixed_cube_program(isa::Core& core) {
  const auto slots = core.read<MixedSlots>(core.block().arguments);
  const BatchedProduct products(core, slots.tiling, core.block().index, core.block().count);
  const CubeRules& rules = products.plan().cube;
  CubePipeline pipeline(core, rules);
  for (std::int64_t turn = 0; turn < products.turns(); ++turn) {
    const ProductTile tile = products.tile_at(turn);
    products.add(pipeline, tile, slots.left, slots.right);
    if (turn >= ring_tiles) core.issue(isa::CrossCoreWait{tile_taken_flag});
    pipeline.store({place_in_ring(slots, rules, core.block().index, turn), rules.columns},
                   tile.rows.size(), tile.columns.size());
    core.issue(
        isa::CrossCoreSet{slots.sync, isa::SyncMode::cube_and_vectors, Pipe::fix, tile_ready_flag});
  }
  pipeline.close();
  for (std::int64_t left = std::min(ring_tiles, products.turns()); left > 0; --left) {
    core.issue(isa::CrossCoreWait{tile_taken_flag});
  }
}

// The stages for some rows of one tile.
struct EpilogueStages {
  void load(const Range& rows, int slot) const {
    io.core.scalar_work(io.rules.scalar.tile_cycles);
    Box box(tile.columns.size() * 4);
    box.add({rows.size(), width() * 4, width() * 4});
    load_tile(io, sums + rows.begin * width() * 4, buffer(slot), box);

    const std::int64_t size = element_bytes(plan.cube.dtype);
    const bool has_columns = tiling.epilogue.bias_has_columns;
    const std::int64_t pitch = !tiling.epilogue.bias_has_rows ? 0 : has_columns ? plan.size.n : 1;
    const std::int64_t first = tile.at.bias + (tile.rows.begin + rows.begin) * pitch +
                               (has_columns ? tile.columns.begin : 0);
    Box bias((has_columns ? tile.columns.size() : 1) * size);
    bias.add({bias_rows(rows), pitch * size, bias_width() * size});
    load_tile(io, slots.bias + first * size, buffer(2 + slot), bias);
  }

  void work(const Range& rows, int slot) const {
    constexpr std::int64_t lanes = isa::repeat_bytes / 4;
    const Epilogue& epilogue = tiling.epilogue;
    const LocalAddress wide_bias = buffer(6);
    const auto blocks = [](std::int64_t floats) {
      return static_cast<std::uint32_t>(floats * 4 / isa::block_bytes);
    };
    const auto elements = static_cast<std::uint32_t>(rows.size() * width());
    io.issue(isa::Cast{wide_bias, buffer(2 + slot),
                       static_cast<std::uint32_t>(bias_rows(rows) * bias_width()), DType::float32,
                       plan.cube.dtype});
    io.core.barrier(Pipe::vector);
    for (std::int64_t column = 0; column < width(); column += lanes) {
      const auto offset = static_cast<LocalAddress>(column * 4);
      const isa::Operand own{buffer(slot) + offset, 1, blocks(width())};
      const isa::Operand bias{wide_bias + (epilogue.bias_has_columns ? offset : 0),
                              epilogue.bias_has_columns ? 1U : 0U,
                              epilogue.bias_has_rows ? blocks(bias_width()) : 0};
      io.issue(isa::Binary{isa::Arithmetic::add, DType::float32, own, own, bias,
                           isa::Lanes::leading(rows.size(), width() - column)});
    }
    io.core.barrier(Pipe::vector);
    if (epilogue.relu) {
      io.issue(isa::BinaryScalar{isa::Arithmetic::maximum,
                                 DType::float32,
                                 {buffer(slot)},
                                 {buffer(slot)},
                                 0,
                                 isa::Lanes::counted(elements)});
      io.core.barrier(Pipe::vector);
    }
    io.issue(isa::Cast{buffer(4 + slot),
                       buffer(slot),
                       elements,
                       plan.result_dtype,
                       DType::float32,
                       {.overflows_to_infinity = plan.cube.overflows_to_infinity}});
  }

  void store(const Range& rows, int slot) const {
    const std::int64_t size = element_bytes(plan.result_dtype);
    const std::int64_t first =
        tile.at.result + (tile.rows.begin + rows.begin) * plan.size.n + tile.columns.begin;
    Box box(tile.columns.size() * size);
    box.add({rows.size(), width() * size, plan.size.n * size});
    MoveRules rules = io.rules;
    rules.element_bytes = static_cast<std::uint8_t>(size);
    store_tile({io.core, rules}, buffer(4 + slot), slots.output + first * size, box);
  }

  std::int64_t width() const { return plan.cube.columns; }
  std::int64_t bias_rows(const Range& rows) const {
    return tiling.epilogue.bias_has_rows ? rows.size() : 1;
  }
  // A load of one element fills a block with it.
  std::int64_t bias_width() const {
    return tiling.epilogue.bias_has_columns ? width()
                                            : isa::block_bytes / element_bytes(plan.cube.dtype);
  }
  LocalAddress buffer(int number) const {
    return static_cast<LocalAddress>(number * width() * tiling.step_rows * 4);
  }

  TileCore io;
  const MixedSlots& slots;
  const ProductTiling& plan;
  const EpilogueTiling& tiling;
  ProductTile tile;
  DeviceAddress sums;
};

void epilogue_program(isa::Core& core) {
  const auto slots = core.read<MixedSlots>(core.block().arguments);
  const std::int64_t cube = core.block().index / vectors_per_cube;
  const BatchedProduct products(core, slots.tiling, cube, core.block().count / vectors_per_cube);
  const auto tiling = core.read<EpilogueTiling>(products.end_of_tiling());
  core.scalar_work(tiling.rules.scalar.setup_cycles);
  for (std::int64_t turn = 0; turn < products.turns(); ++turn) {
    const EpilogueStages stages{
        {core, tiling.rules},   slots,
        products.plan(),        tiling,
        products.tile_at(turn), place_in_ring(slots, products.plan().cube, cube, turn)};
    core.issue(isa::CrossCoreWait{tile_ready_flag});
    run_row_pass(core, stages.tile.rows.size(), tiling.step_rows, stages);
    core.issue(isa::CrossCoreSet{slots.sync, isa::SyncMode::cube_and_vectors, Pipe::mte2,
                                 tile_taken_flag});
  }
}

}  // namespace

Tiling tile_mixed_mat_mul(const TilingRequest& request, ProductTiling& plan,
                          const std::vector<BatchAxis>& batch, std::int64_t products_per_load,
                          const Epilogue& epilogue) {
  Tiling tiling = tile_products(request, plan, batch, products_per_load);
  const MoveRules rules = mixed_move_rules(request, plan.cube.scalar);
  const std::int64_t fitting = rules.ub_end / (epilogue_buffers * plan.cube.columns * 4);
  if (fitting == 0) refuse_small_buffer(request);
  const auto step_rows =
      static_cast<std::uint8_t>(std::min(fitting, plan.cube.rows / vectors_per_cube));
  append_bytes(tiling.data, EpilogueTiling{rules, epilogue, step_rows});
  tiling.key = mixed_key;
  tiling.workspace_bytes = {tiling.blocks * ring_tiles * ring_tile_bytes(plan.cube)};
  return tiling;
}

Kernel mixed_mat_mul_kernel(std::string name, Tiling (*tile)(const TilingRequest&)) {
  return {.name = std::move(name),
          .tile = tile,
          .variants = {{.key = mixed_key, .vector = epilogue_program, .cube = mixed_cube_program}},
          .max_tiling_bytes = max_product_tiling_bytes + sizeof(EpilogueTiling),
          .vector_ratio = vectors_per_cube,
          .hardware_sync = true,
          .code_bytes = cube_code_bytes};
}

}  // namespace npusim::kernels
