// Instructions of the cube core. It multiplies float16 fractals of 16x16 into float32 sums.
#pragma once

#include <cstdint>
#include <variant>

#include "base/dtype.hpp"
#include "base/units.hpp"
#include "npu_model/isa/pipes.hpp"

namespace npusim::isa {

inline constexpr std::int64_t fractal_side = 16;
inline constexpr std::int64_t fractal_bytes = 512;

// MTE2: a row-major matrix of 16-bit elements to L1, as fractals padded with zeros. Fractals are
// row-major, and follow each other down a column of fractals, then across.
struct LoadMatrix {
  static Opcode opcode() { return {"LoadMatrix", Pipe::mte2}; }
  LocalAddress dst = 0;
  DeviceAddress src{};
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t src_pitch_elements = 0;
};

// MTE1: `count` (at most 255) fractals from L1 to consecutive places in L0A or L0B.
struct LoadFractals {
  static Opcode opcode() { return {"LoadFractals", Pipe::mte1}; }
  Space to = Space::l0a;
  LocalAddress dst = 0;
  LocalAddress src = 0;
  std::uint32_t count = 0;
  std::uint32_t src_stride_fractals = 1;
  bool transpose = false;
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
};

// FIXP: a result in L0C to a row-major matrix of float16 or float32 in device memory.
struct StoreMatrix {
  static Opcode opcode() { return {"StoreMatrix", Pipe::fix}; }
  DeviceAddress dst{};
  LocalAddress src = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t dst_pitch_elements = 0;
  DType to = DType::float16;
};

// The other two run on move engines.
using CubeInstruction = std::variant<LoadFractals, Mmad>;

}  // namespace npusim::isa
