#include "npu_model/core/cube_unit.hpp"

#include <array>
#include <cstring>
#include <vector>

#include "base/convert.hpp"
#include "npu_model/core/transpose_unit.hpp"

namespace npusim {
namespace {

using namespace isa;

constexpr std::size_t side = fractal_side;
using Row = std::array<float, side>;
using Fractal = std::array<Row, side>;

std::int64_t fractals_in(std::int64_t extent) { return ceil_div(extent, fractal_side); }

Cycles occupancy(const LoadFractals& load, const Chip& chip) {
  return ceil_div(load.count * fractal_bytes, load.to == Space::l0a
                                                  ? chip.cube_l0a_bytes_per_cycle
                                                  : chip.cube_l0b_bytes_per_cycle);
}
void execute(const LoadFractals& load, LocalBuffers& buffers) {
  for (std::int64_t i = 0; i < load.count; ++i) {
    std::byte* to = buffers.data(load.to) + load.dst + i * fractal_bytes;
    std::memcpy(to,
                buffers.data(Space::l1) + load.src + i * load.src_stride_fractals * fractal_bytes,
                fractal_bytes);
    if (load.transpose) transpose_bytes(as_blocks({}), to);
  }
}

std::vector<Fractal> widen(const std::byte* halves, std::int64_t count, bool transpose) {
  std::vector<Fractal> fractals(count);
  for (Fractal& fractal : fractals) {
    for (std::size_t i = 0; i < side * side; ++i, halves += 2) {
      std::uint16_t bits = 0;
      std::memcpy(&bits, halves, sizeof(bits));
      (transpose ? fractal[i % side][i / side] : fractal[i / side][i % side]) =
          float16_to_float(bits);
    }
  }
  return fractals;
}

void add_product(const Fractal& left, const Fractal& right, Fractal& sums) {
  for (std::size_t row = 0; row < side; ++row) {
    Row sum = sums[row];
    for (std::size_t inner = 0; inner < side; ++inner) {
#pragma GCC unroll 16
      for (std::size_t column = 0; column < side; ++column) {
        sum[column] += left[row][inner] * right[inner][column];
      }
    }
    sums[row] = sum;
  }
}

// One product of two fractals in each cycle.
Cycles occupancy(const Mmad& mmad, const Chip& /*any*/) {
  return fractals_in(mmad.m) * fractals_in(mmad.k) * fractals_in(mmad.n);
}
void execute(const Mmad& mmad, LocalBuffers& buffers) {
  const std::int64_t m = fractals_in(mmad.m);
  const std::int64_t k = fractals_in(mmad.k);
  const std::int64_t n = fractals_in(mmad.n);
  if (m == 0 || n == 0) return;
  const auto left = widen(buffers.data(Space::l0a) + mmad.left, m * k, false);
  const auto right = widen(buffers.data(Space::l0b) + mmad.right, k * n, true);
  for (std::int64_t at = 0; at < m * n; ++at) {
    std::byte* result = buffers.data(Space::l0c) + mmad.dst + at * sizeof(Fractal);
    Fractal sums{};
    if (mmad.accumulate) std::memcpy(&sums, result, sizeof(sums));
    for (std::int64_t inner = 0; inner < k; ++inner) {
      add_product(left[at % m * k + inner], right[inner * n + at / m], sums);
    }
    std::memcpy(result, &sums, sizeof(sums));
  }
}

}  // namespace

Cycles run_cube(const Instruction& instruction, const Chip& chip, LocalBuffers* buffers) {
  return visit_unit<CubeInstruction>(instruction, [&](const auto& i) {
    if (buffers != nullptr) execute(i, *buffers);
    return occupancy(i, chip);
  });
}

}  // namespace npusim
