// Instructions of the cube core. It multiplies fractals of 16x16 floats into float32 sums.
#pragma once

#include <cstdint>
#include <variant>

#include "base/convert.hpp"
#include "base/dtype.hpp"
#include "base/units.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim::isa {

inline constexpr std::int64_t fractal_side = 16;
// One of 32-bit elements stands for two of the chip's, which are 16x8.
inline constexpr std::int64_t fractal_elements = fractal_side * fractal_side;
inline constexpr std::int64_t fractal_bytes = 2 * fractal_elements;  // of 16-bit elements

constexpr std::int64_t fractals_in(std::int64_t extent) { return ceil_div(extent, fractal_side); }

// The types that the cube multiplies, and that it writes.
constexpr bool is_cube_type(DType dtype) { return is_float(dtype) && dtype != DType::float64; }

// How much of k the matrix unit takes in a cycle, for one fractal of sums.
constexpr std::int64_t depth_per_cycle(DType dtype) { return dtype == DType::float32 ? 4 : 16; }

// MTE2: a row-major matrix to L1, as fractals padded with zeros. Fractals are row-major, and
// follow each other down a column of fractals, then across.
struct LoadMatrix {
  static Opcode opcode() { return {"LoadMatrix", Pipe::mte2}; }
  LocalAddress dst = 0;
  DeviceAddress src{};
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t src_pitch_elements = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4
};

// MTE1: `rows` of `count` fractals (each at most 255) from L1 to consecutive places in L0A or L0B.
struct LoadFractals {
  static Opcode opcode() { return {"LoadFractals", Pipe::mte1}; }
  Space to = Space::l0a;
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 0;
  std::uint32_t src_stride_fractals = 1;
  bool transpose = false;  // each fractal
  std::uint32_t rows = 1;
  std::uint32_t src_row_stride_fractals = 0;
  std::uint8_t element_bytes = 2;  // 2 or 4

  std::int64_t bytes_each() const { return fractal_elements * element_bytes; }
  std::int64_t bytes() const { return bytes_each() * count * rows; }
};

// MTE1: `count` (at most 255) fractals of L0A or L0B get one value in every element.
struct FillFractals {
  static Opcode opcode() { return {"FillFractals", Pipe::mte1}; }
  Space to = Space::l0a;
  LocalAddress dst = 0;
  std::uint32_t count = 0;
  DType dtype = DType::float16;
  float value = 0;

  std::int64_t bytes() const { return fractal_elements * element_bytes(dtype) * count; }
};

// [m, k] in L0A times [k, n] in L0B, to L0C; each extent is rounded up to whole fractals. In L0A
// and L0B fractals follow each other across, then down, and those of L0B are transposed. L0C has
// the order of LoadMatrix.
struct Mmad {
  static Opcode opcode() { return {"Mmad", Pipe::cube}; }
  LocalAddress dst = 0;
  LocalAddress left = 0;
  LocalAddress right = 0;
  std::uint32_t m = 0;  // these three are at most 4095
  std::uint32_t k = 0;
  std::uint32_t n = 0;
  bool accumulate = false;
  DType dtype = DType::float16;  // of both factors
};

// FIXP: a result in L0C to a row-major matrix in device memory.
struct StoreMatrix {
  static Opcode opcode() { return {"StoreMatrix", Pipe::fix}; }
  DeviceAddress dst{};
  LocalAddress src = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t dst_pitch_elements = 0;
  DType to = DType::float16;
  CastMode mode{};
};

// The other two run on move engines.
using CubeInstruction = std::variant<LoadFractals, FillFractals, Mmad>;

}  // namespace npusim::isa
