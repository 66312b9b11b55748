// The mixed MatMul's program for the vector cores: each takes half the rows of its cube's tiles.
#include <algorithm>

#include "kernels/compute/mat_mul/mat_mul_tiling.hpp"
#include "kernels/lib/pipeline.hpp"

namespace npusim::kernels {
namespace {

using isa::LocalAddress;
using isa::Pipe;

constexpr std::int64_t float_lanes = isa::repeat_bytes / 4;

class BiasReluStages final : public Stages {
 public:
  BiasReluStages(isa::Core& core, const MatMulTiling& tiling, const MixedSlots& slots)
      : io_{core, tiling.rules},
        tiling_(tiling),
        slots_(slots),
        width_(tiling.n.tile),
        half_rows_(tiling.m.tile / vectors_per_cube),
        steps_per_tile_(ceil_div(half_rows_, tiling.vector_rows)) {}

  std::int64_t steps() const { return tiling_.tiles_of(cube(), cubes()) * steps_per_tile_; }

  void load(std::int64_t step, int slot) override {
    if (step % steps_per_tile_ == 0) io_.core.issue(isa::CrossCoreWait{tile_ready_flag});
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    if (const Part part = part_at(step); part.rows > 0) {
      Box box(part.columns.size() * 4);
      box.add({part.rows, tiling_.n.size * 4, width_ * 4});
      load_tile(io_, slots_.sums + part.first * 4, sums(slot), box);
      load_tile(io_, slots_.bias + part.columns.begin * 2, bias(slot),
                Box(part.columns.size() * 2));
    }
    if (step % steps_per_tile_ == steps_per_tile_ - 1) {
      io_.core.issue(isa::CrossCoreSet{slots_.sync, isa::SyncMode::cube_and_vectors, Pipe::mte2,
                                       tile_taken_flag});
    }
  }

  void work(std::int64_t step, int slot) override {
    const Part part = part_at(step);
    if (part.rows <= 0) return;
    isa::Core& core = io_.core;
    const auto elements = static_cast<std::uint32_t>(part.rows * width_);
    io_.issue(isa::Cast{wide_bias, bias(slot), static_cast<std::uint32_t>(width_), DType::float32,
                        DType::float16});
    core.barrier(Pipe::vector);
    for (std::int64_t column = 0; column < width_; column += float_lanes) {
      const auto offset = static_cast<LocalAddress>(column * 4);
      const isa::Operand rows{sums(slot) + offset, 1,
                              static_cast<std::uint32_t>(width_ * 4 / isa::block_bytes)};
      io_.issue(isa::Binary{isa::Arithmetic::add,
                            DType::float32,
                            rows,
                            rows,
                            {wide_bias + offset, 1, 0},
                            isa::Lanes::leading(part.rows, width_ - column)});
    }
    core.barrier(Pipe::vector);
    io_.issue(isa::BinaryScalar{isa::Arithmetic::maximum,
                                DType::float32,
                                {sums(slot)},
                                {sums(slot)},
                                0,
                                isa::Lanes::counted(elements)});
    core.barrier(Pipe::vector);
    io_.issue(isa::Cast{results(slot), sums(slot), elements, DType::float16, DType::float32});
  }

  void store(std::int64_t step, int slot) override {
    const Part part = part_at(step);
    if (part.rows <= 0) return;
    Box box(part.columns.size() * 2);
    box.add({part.rows, width_ * 2, tiling_.n.size * 2});
    store_tile(io_, results(slot), slots_.output + part.first * 2, box);
  }

 private:
  struct Part {
    std::int64_t first = 0;  // element of the result
    std::int64_t rows = 0;
    Range columns;
  };

  std::int64_t cube() const { return io_.core.block().index / vectors_per_cube; }
  std::int64_t cubes() const { return io_.core.block().count / vectors_per_cube; }

  Part part_at(std::int64_t step) const {
    const std::int64_t tile = cube() + step / steps_per_tile_ * cubes();
    const Range rows = tiling_.rows_of(tile);
    const Range columns = tiling_.columns_of(tile);
    const std::int64_t half = rows.begin + io_.core.block().index % vectors_per_cube * half_rows_;
    const std::int64_t begin = half + step % steps_per_tile_ * tiling_.vector_rows;
    const std::int64_t end = std::min({begin + tiling_.vector_rows, half + half_rows_, rows.end});
    return {begin * tiling_.n.size + columns.begin, end - begin, columns};
  }

  static constexpr LocalAddress wide_bias = 0;
  LocalAddress bias(int slot) const { return (4 + 2 * slot) * width_; }
  LocalAddress sums(int slot) const { return (8 + 4 * slot * tiling_.vector_rows) * width_; }
  LocalAddress results(int slot) const { return sums(2) + 2 * slot * tiling_.vector_rows * width_; }

  TileCore io_;
  const MatMulTiling& tiling_;
  const MixedSlots& slots_;
  std::int64_t width_;  // of a row in the buffer, in elements
  std::int64_t half_rows_;
  std::int64_t steps_per_tile_;
};

}  // namespace

void bias_relu_program(isa::Core& core) {
  const auto slots = core.read<MixedSlots>(core.block().arguments);
  const auto tiling = core.read<MatMulTiling>(slots.tiling);
  core.scalar_work(tiling.rules.scalar.setup_cycles);
  BiasReluStages stages(core, tiling, slots);
  run_pipeline(core, stages, stages.steps(), 2, Pipe::vector);
}

}  // namespace npusim::kernels
