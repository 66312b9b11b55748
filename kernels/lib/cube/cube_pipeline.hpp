// A cube core's path from device memory through L1 and L0 to the matrix unit, and back.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/lib/cube/cube_rules.hpp"
#include "kernels/lib/cube/handshake.hpp"
#include "kernels/lib/split.hpp"

namespace npusim::kernels {

// A factor in device memory. Its side runs along m or n, and its depth along k. A factor may be
// smaller than the product says, as a convolution's image is; what it lacks is then made up by
// repeating fractals from L1, which takes the right time and gives no meaningful values.
struct Factor {
  DeviceAddress first{};
  std::int64_t side = 0;
  std::int64_t depth = 0;
  std::int64_t pitch_elements = 0;
  bool by_depth = false;  // it is stored as [depth, side]
  bool changes = false;   // while the kernel runs, so a copy in L1 may be stale

  bool operator==(const Factor&) const = default;
  Factor part(const Range& of_side, const Range& of_depth, std::int64_t element_bytes) const;
};

// The part of `stored` items that stands for `range` of `whole`. Such parts do not overlap.
Range stored_part(const Range& range, std::int64_t whole, std::int64_t stored);
// The same for reading: at least one item, and no more than the range has.
Range read_part(const Range& range, std::int64_t whole, std::int64_t stored);

// A row-major matrix in device memory.
struct Destination {
  DeviceAddress first{};
  std::int64_t pitch_elements = 0;
  DType dtype = DType::float32;
};

enum class BiasAlong : std::uint8_t { nothing, row, column };

// Every stage has two buffers, where they fit. The queues are deep enough for the scalar unit to
// issue a load while the pipes still work on the one before.
class CubePipeline {
 public:
  CubePipeline(isa::Core& core, const CubeRules& rules);

  // These two add to one tile of sums, which starts at zero and is no larger than the rules say.
  void add_product(const Factor& left, const Factor& right, const ProductSize& size);
  // A vector of n or m elements, to each row or column. It is a product with ones.
  void add_bias(DeviceAddress bias, BiasAlong along, std::int64_t m, std::int64_t n);
  // Writes the tile's first rows and columns, and ends it.
  void store(const Destination& to, std::int64_t rows, std::int64_t columns);

  // Leaves no flag set.
  void close();

 private:
  // A factor as it lies in L1.
  struct Staged {
    isa::LocalAddress address = 0;
    Factor factor;
  };

  Staged stage(isa::Space bound_for, const Factor& factor);
  isa::LocalAddress l0_address(isa::Space space) const;
  isa::LoadFractals feed(isa::Space to, const Staged& from, std::int64_t side,
                         const Range& depth) const;
  void multiply(const isa::Instruction& feed_left, const isa::Instruction& feed_right,
                const ProductSize& size);
  isa::LocalAddress sums_address() const;
  void issue(const isa::Instruction& instruction,
             isa::Core::Where where = isa::Core::Where::current());

  isa::Core& core_;
  const CubeRules& rules_;
  std::int64_t element_bytes_;
  Handshake l1_{core_, isa::Pipe::mte2, isa::Pipe::mte1, 2};
  Handshake l0_{core_, isa::Pipe::mte1, isa::Pipe::cube, 2};
  Handshake sums_{core_, isa::Pipe::cube, isa::Pipe::fix, rules_.sum_buffers};
  std::array<Factor, 4> held_;  // in L1, by buffer and side
  bool summing_ = false;
};

}  // namespace npusim::kernels
