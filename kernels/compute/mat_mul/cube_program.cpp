// MatMul's program for the cube cores: GM to L1 to L0 to the matrix unit, double-buffered.
#include <algorithm>
#include <array>

#include "kernels/compute/mat_mul/mat_mul_tiling.hpp"

namespace npusim::kernels {
namespace {

using isa::fractal_bytes;
using isa::fractal_side;
using isa::LocalAddress;
using isa::Pipe;

std::uint32_t fractals_in(std::int64_t extent) {
  return static_cast<std::uint32_t>(ceil_div(extent, fractal_side));
}

// Buffers that one pipe fills and another empties, in turn. Both steps return the buffer's number.
class Handshake {
 public:
  Handshake(isa::Core& core, Pipe filler, Pipe emptier, int buffers)
      : core_(core), filler_(filler), emptier_(emptier), buffers_(buffers) {}

  int begin_filling() {
    if (filled_ >= buffers_) core_.wait_flag(emptier_, filler_, buffer(filled_));
    return buffer(filled_);
  }
  void end_filling() { core_.set_flag(filler_, emptier_, buffer(filled_++)); }
  int begin_emptying() {
    core_.wait_flag(filler_, emptier_, buffer(emptied_));
    return buffer(emptied_);
  }
  void end_emptying() { core_.set_flag(emptier_, filler_, buffer(emptied_++)); }

  // Leaves no flag set.
  void close() {
    for (auto turn = std::max<std::int64_t>(filled_ - buffers_, 0); turn < filled_; ++turn) {
      core_.wait_flag(emptier_, filler_, buffer(turn));
    }
  }

 private:
  int buffer(std::int64_t turn) const { return static_cast<int>(turn % buffers_); }

  isa::Core& core_;
  Pipe filler_;
  Pipe emptier_;
  int buffers_;
  std::int64_t filled_ = 0;
  std::int64_t emptied_ = 0;
};

class CubeProduct {
 public:
  CubeProduct(isa::Core& core, const MatMulTiling& tiling, DeviceAddress left, DeviceAddress right)
      : core_(core),
        io_{core, tiling.rules},
        tiling_(tiling),
        left_(left),
        right_(right),
        tiles_(tiling.tiles_of(core.block().index, core.block().count)) {}

  // Calls stored(turn) after issuing the store of each of the block's tiles.
  template <class Stored>
  void run(DeviceAddress output, DType dtype, const Stored& stored) {
    core_.scalar_work(tiling_.rules.scalar.setup_cycles);
    const std::int64_t depths = tiling_.k.pieces();
    load(step_at(0));
    for (std::int64_t index = 0; index < tiles_ * depths; ++index) {
      if (index + 1 < tiles_ * depths) load(step_at(index + 1));
      const Step step = step_at(index);
      if (step.depth.begin == 0) sums_.begin_filling();
      multiply(step);
      if (step.depth.end < tiling_.k.size) continue;
      sums_.end_filling();
      store(step, output, dtype);
      stored(index / depths);
    }
    for (Handshake* handshake : {&l1_, &l0_, &sums_}) handshake->close();
  }

  std::int64_t tiles() const { return tiles_; }

 private:
  struct Step {
    Range rows, columns, depth;
  };

  Step step_at(std::int64_t index) const {
    const std::int64_t depths = tiling_.k.pieces();
    const std::int64_t tile = core_.block().index + index / depths * core_.block().count;
    return {tiling_.rows_of(tile), tiling_.columns_of(tile), tiling_.k.piece(index % depths)};
  }

  LocalAddress l1_left(int buffer) const {
    return buffer * (tiling_.m.tile + tiling_.n.tile) * tiling_.k.tile * 2;
  }
  LocalAddress l1_right(int buffer) const {
    return l1_left(buffer) + tiling_.m.tile * tiling_.k.tile * 2;
  }

  void load(const Step& step) {
    const std::int64_t k = tiling_.k.size;
    const std::int64_t n = tiling_.n.size;
    core_.scalar_work(tiling_.rules.scalar.tile_cycles);
    const int buffer = l1_.begin_filling();
    io_.issue(isa::LoadMatrix{l1_left(buffer), left_ + (step.rows.begin * k + step.depth.begin) * 2,
                              step.rows.size(), step.depth.size(), k});
    io_.issue(isa::LoadMatrix{l1_right(buffer),
                              right_ + (step.depth.begin * n + step.columns.begin) * 2,
                              step.depth.size(), step.columns.size(), n});
    l1_.end_filling();
  }

  void multiply(const Step& step) {
    const int in_l1 = l1_.begin_emptying();
    for (std::int64_t done = 0; done < step.depth.size(); done += tiling_.l0_depth) {
      const std::int64_t depth = std::min<std::int64_t>(tiling_.l0_depth, step.depth.size() - done);
      const int buffer = l0_.begin_filling();
      const isa::Mmad product{
          .left = static_cast<LocalAddress>(buffer * tiling_.m.tile * tiling_.l0_depth * 2),
          .right = static_cast<LocalAddress>(buffer * tiling_.n.tile * tiling_.l0_depth * 2),
          .m = static_cast<std::uint32_t>(step.rows.size()),
          .k = static_cast<std::uint32_t>(depth),
          .n = static_cast<std::uint32_t>(step.columns.size()),
          .accumulate = step.depth.begin + done > 0};
      load_fractals(product, in_l1, fractals_in(done), fractals_in(step.depth.size()));
      l0_.end_filling();
      l0_.begin_emptying();
      io_.issue(product);
      l0_.end_emptying();
    }
    l1_.end_emptying();
  }

  // L1 holds fractals column by column, and L0 wants them row by row.
  void load_fractals(const isa::Mmad& product, int in_l1, std::uint32_t first_k,
                     std::uint32_t k_in_l1) {
    const std::uint32_t m = fractals_in(product.m);
    const std::uint32_t k = fractals_in(product.k);
    const std::uint32_t n = fractals_in(product.n);
    const auto at = [](LocalAddress base, std::uint32_t fractal) {
      return static_cast<LocalAddress>(base + fractal * fractal_bytes);
    };
    for (std::uint32_t row = 0; row < m; ++row) {
      io_.issue(isa::LoadFractals{isa::Space::l0a, at(product.left, row * k),
                                  at(l1_left(in_l1), first_k * m + row), k, m});
    }
    for (std::uint32_t row = 0; row < k; ++row) {
      io_.issue(isa::LoadFractals{isa::Space::l0b, at(product.right, row * n),
                                  at(l1_right(in_l1), first_k + row), n, k_in_l1, true});
    }
  }

  void store(const Step& step, DeviceAddress output, DType dtype) {
    const std::int64_t first = step.rows.begin * tiling_.n.size + step.columns.begin;
    sums_.begin_emptying();
    io_.issue(isa::StoreMatrix{.dst = output + first * element_bytes(dtype),
                               .rows = step.rows.size(),
                               .columns = step.columns.size(),
                               .dst_pitch_elements = tiling_.n.size,
                               .to = dtype});
    sums_.end_emptying();
  }

  isa::Core& core_;
  TileCore io_;
  const MatMulTiling& tiling_;
  DeviceAddress left_;
  DeviceAddress right_;
  std::int64_t tiles_;
  Handshake l1_{core_, Pipe::mte2, Pipe::mte1, 2};
  Handshake l0_{core_, Pipe::mte1, Pipe::cube, 2};
  Handshake sums_{core_, Pipe::cube, Pipe::fix, 1};
};

}  // namespace

void mat_mul_program(isa::Core& core) {
  const auto [left, right, output, tiling_address] =
      core.read<std::array<DeviceAddress, 4>>(core.block().arguments);
  const auto tiling = core.read<MatMulTiling>(tiling_address);
  CubeProduct(core, tiling, left, right).run(output, DType::float16, [](std::int64_t /*turn*/) {});
}

void mixed_cube_program(isa::Core& core) {
  // The sync unit's counters are short, so the cube may get only this many tiles ahead.
  constexpr std::int64_t lead = 4;
  const auto slots = core.read<MixedSlots>(core.block().arguments);
  const auto tiling = core.read<MatMulTiling>(slots.tiling);
  CubeProduct product(core, tiling, slots.left, slots.right);
  product.run(slots.sums, DType::float32, [&](std::int64_t turn) {
    core.issue(
        isa::CrossCoreSet{slots.sync, isa::SyncMode::cube_and_vectors, Pipe::fix, tile_ready_flag});
    if (turn >= lead) core.issue(isa::CrossCoreWait{tile_taken_flag});
  });
  for (std::int64_t left = std::min(lead, product.tiles()); left > 0; --left) {
    core.issue(isa::CrossCoreWait{tile_taken_flag});
  }
}

}  // namespace npusim::kernels
