#include "npu_model/core/cube_unit.hpp"

#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "base/convert.hpp"

namespace npusim {
namespace {

using namespace isa;

constexpr std::size_t side = fractal_side;
using Row = std::array<float, side>;
using Fractal = std::array<Row, side>;

template <class Element>
void transpose_fractal(const std::byte* from, std::byte* to) {
  for (std::size_t i = 0; i < side * side; ++i) {
    std::memcpy(to + (i % side * side + i / side) * sizeof(Element), from + i * sizeof(Element),
                sizeof(Element));
  }
}

Cycles occupancy(const OneOf<LoadFractals, FillFractals> auto& write, const Chip& chip) {
  return ceil_div(write.bytes(), write.to == Space::l0a ? chip.cube_l0a_bytes_per_cycle
                                                        : chip.cube_l0b_bytes_per_cycle);
}
void execute(const LoadFractals& load, LocalBuffers& buffers) {
  const std::int64_t each = load.bytes_each();
  std::byte* to = buffers.data(load.to) + load.dst;
  for (std::int64_t row = 0; row < load.rows; ++row) {
    for (std::int64_t i = 0; i < load.count; ++i, to += each) {
      const std::byte* from =
          buffers.data(Space::l1) + load.src +
          (row * load.src_row_stride_fractals + i * load.src_stride_fractals) * each;
      if (!load.transpose) {
        std::memcpy(to, from, each);
      } else if (load.element_bytes == 2) {
        transpose_fractal<std::uint16_t>(from, to);
      } else {
        transpose_fractal<std::uint32_t>(from, to);
      }
    }
  }
}
void execute(const FillFractals& fill, LocalBuffers& buffers) {
  const std::int64_t size = element_bytes(fill.dtype);
  std::array<std::byte, sizeof(float)> element{};
  convert_elements(DType::float32, fill.dtype, reinterpret_cast<const std::byte*>(&fill.value),
                   element.data(), 1);
  for (std::int64_t at = 0; at < fill.bytes(); at += size) {
    std::memcpy(buffers.data(fill.to) + fill.dst + at, element.data(), size);
  }
}

std::vector<Fractal> widen(const std::byte* elements, DType dtype, std::int64_t count) {
  std::vector<Fractal> fractals(count);
  if (count == 0) return fractals;
  convert_elements(dtype, DType::float32, elements, reinterpret_cast<std::byte*>(fractals.data()),
                   count * fractal_elements);
  return fractals;
}

void transpose_in_place(Fractal& fractal) {
  for (std::size_t row = 1; row < side; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      std::swap(fractal[row][column], fractal[column][row]);
    }
  }
}

// In this order of loops, the compiler makes vector code along the columns.
void add_product(const Fractal& left, const Fractal& right, Fractal& __restrict sums) {
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t column = 0; column < side; ++column) {
      float sum = sums[row][column];
#pragma GCC unroll 16
      for (std::size_t inner = 0; inner < side; ++inner)
        sum += left[row][inner] * right[inner][column];
      sums[row][column] = sum;
    }
  }
}

Cycles occupancy(const Mmad& mmad, const Chip& /*any*/) {
  return fractals_in(mmad.m) * ceil_div(mmad.k, depth_per_cycle(mmad.dtype)) * fractals_in(mmad.n);
}
void execute(const Mmad& mmad, LocalBuffers& buffers) {
  const std::int64_t m = fractals_in(mmad.m);
  const std::int64_t k = fractals_in(mmad.k);
  const std::int64_t n = fractals_in(mmad.n);
  if (m == 0 || n == 0) return;
  const auto left = widen(buffers.data(Space::l0a) + mmad.left, mmad.dtype, m * k);
  auto right = widen(buffers.data(Space::l0b) + mmad.right, mmad.dtype, k * n);
  for (Fractal& fractal : right) transpose_in_place(fractal);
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
