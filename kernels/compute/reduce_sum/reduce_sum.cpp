// ReduceSum over the first axis: a tile's rows are summed in the buffer, then added to the output
// atomically.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "kernels/lib/pipeline.hpp"
#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

constexpr std::int64_t reduce_sum_setup_operations = 120;  // assumed, as Slice's; 50 to 500

OpShapes reduce_sum_shapes(const Op& op) {
  const auto& sum = std::get<op::Named>(op);
  const Dims& input = sum.input();
  if (input.empty()) fail("input needs an axis to sum over");
  if (sum.attribute<std::int64_t>("axis") != 0) {
    fail("axis does not apply to ReduceSum, which sums over the first");
  }
  return {.inputs = {input}, .result = {input.begin() + 1, input.end()}};
}

using isa::LocalAddress;
using isa::Pipe;

constexpr std::int64_t longest_row_bytes = 2 * kib;

struct ReduceSumTiling {
  Split rows;
  Split columns;  // a tile's width is whole blocks
  MoveRules rules;
  DType dtype = DType::float32;
  DType sum_dtype = DType::float32;
  std::uint16_t spare = 0;

  std::int64_t tiles() const { return rows.pieces() * columns.pieces(); }
};

class SumStages final : public Stages {
 public:
  SumStages(isa::Core& core, const ReduceSumTiling& tiling, DeviceAddress src, DeviceAddress dst,
            std::int64_t first_tile)
      : io_{core, tiling.rules},
        tiling_(tiling),
        src_(src),
        dst_(dst),
        first_tile_(first_tile),
        size_(element_bytes(tiling.dtype)),
        width_(tiling.columns.tile) {}

  void load(std::int64_t step, int slot) override {
    const std::int64_t pitch = tiling_.columns.size * size_;
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    Box box(columns(step).size() * size_);
    box.add({rows(step).size(), pitch, width_ * size_});
    load_tile(io_, src_ + rows(step).begin * pitch + columns(step).begin * size_, input(slot), box);
  }

  // Folds the lower half of the rows onto the upper, until one is left.
  void work(std::int64_t step, int slot) override {
    isa::Core& core = io_.core;
    std::int64_t left = rows(step).size();
    io_.issue(isa::Cast{sums(), input(slot), static_cast<std::uint32_t>(left * width_),
                        tiling_.sum_dtype, tiling_.dtype});
    core.barrier(Pipe::vector);
    while (left > 1) {
      const std::int64_t folded = left / 2;
      left -= folded;
      const auto lower =
          static_cast<LocalAddress>(sums() + left * width_ * element_bytes(tiling_.sum_dtype));
      io_.issue(isa::Binary{isa::Arithmetic::add,
                            tiling_.sum_dtype,
                            {sums()},
                            {sums()},
                            {lower},
                            isa::Lanes::counted(folded * width_)});
      core.barrier(Pipe::vector);
    }
    io_.issue(isa::Cast{output(slot), sums(), static_cast<std::uint32_t>(width_), tiling_.dtype,
                        tiling_.sum_dtype});
  }

  void store(std::int64_t step, int slot) override {
    store_tile(io_, output(slot), dst_ + columns(step).begin * size_,
               Box(columns(step).size() * size_));
  }

 private:
  Range rows(std::int64_t step) const {
    return tiling_.rows.piece((first_tile_ + step) / tiling_.columns.pieces());
  }
  Range columns(std::int64_t step) const {
    return tiling_.columns.piece((first_tile_ + step) % tiling_.columns.pieces());
  }
  LocalAddress output(int slot) const { return slot * width_ * size_; }
  LocalAddress input(int slot) const { return output(2 + slot * tiling_.rows.tile); }
  LocalAddress sums() const { return input(2); }

  TileCore io_;
  const ReduceSumTiling& tiling_;
  DeviceAddress src_;
  DeviceAddress dst_;
  std::int64_t first_tile_;
  std::int64_t size_;
  std::int64_t width_;
};

void reduce_sum_program(isa::Core& core) {
  const auto [src, dst, tiling_address] =
      core.read<std::array<DeviceAddress, 3>>(core.block().arguments);
  const auto tiling = core.read<ReduceSumTiling>(tiling_address);
  core.scalar_work(tiling.rules.scalar.setup_cycles);
  const Range tiles = share_of(tiling.tiles(), core.block().index, core.block().count);
  SumStages stages(core, tiling, src, dst, tiles.begin);
  core.issue(isa::SetAtomicAdd{tiling.dtype});
  run_pipeline(core, stages, tiles.size(), 2, Pipe::vector);
  core.issue(isa::SetAtomicAdd{});
}

Tiling tile_reduce_sum(const TilingRequest& request) {
  const Chip& chip = request.chip;
  if (!chip.dma_unaligned) {
    fail(ErrorCode::not_supported, "ReduceSum needs unaligned moves, which {} lacks", chip.name);
  }
  const std::int64_t rows = std::get<op::Named>(request.op).input().front();
  const std::int64_t columns = element_count(output_shape(request.op));
  const std::int64_t size = element_bytes(request.dtype);
  ReduceSumTiling plan{
      .rules = move_rules(chip, size, scalar_costs(request, reduce_sum_setup_operations)),
      .dtype = request.dtype,
      .sum_dtype = is_float(request.dtype) ? DType::float32 : request.dtype};

  const std::int64_t row_bytes =
      round_up(std::clamp(columns * size, size, longest_row_bytes), isa::block_bytes);
  const std::int64_t fitting = (plan.rules.ub_end - 2 * row_bytes) /
                               (row_bytes / size * (2 * size + element_bytes(plan.sum_dtype)));
  plan.columns = {columns, static_cast<std::int32_t>(row_bytes / size)};
  const std::int64_t share = ceil_div(rows * plan.columns.pieces(), request.cores);
  // The vector unit has no 8-bit add, so there each row goes to the atomic adder by itself.
  plan.rows = {
      rows, static_cast<std::int32_t>(size == 1 ? 1 : std::clamp<std::int64_t>(share, 1, fitting))};

  Tiling tiling{.blocks = std::clamp<std::int64_t>(plan.tiles(), 1, request.cores),
                .strategy = "atomic add",
                .tile_shape = {plan.rows.tile, plan.columns.tile}};
  append_bytes(tiling.data, plan);
  return tiling;
}

}  // namespace

std::vector<Operator> reduce_sum_operators() {
  using enum DType;
  return {
      {.name = "ReduceSum",
       .parameters = {input_parameter("input"),
                      attribute_parameter("axis", std::int64_t{0}, {.presence = Presence::rare})},
       .dtypes = {float32, float16, bfloat16, int32, int16, int8},
       .shapes = reduce_sum_shapes,
       .kernels = {{.name = "ReduceSum",
                    .tile = tile_reduce_sum,
                    .variants = {{.vector = reduce_sum_program}},
                    .max_tiling_bytes = sizeof(ReduceSumTiling),
                    .atomic_clean = true}}}};
}

}  // namespace npusim::kernels
