// The tiling data of a formula, and what follows from it: the tiles, and where things lie in the
// unified buffer.
//
// A tile is rows along the last axis. Of the other axes the kept ones turn fastest, so that the
// reduced ones make layers. An operand holds only the axes that it spans; without the last one, it
// is a dense list of values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"
#include "kernels/lib/vector/registers.hpp"

namespace npusim::kernels {

inline constexpr std::size_t max_formula_inputs = 5;
inline constexpr std::size_t result_port = max_formula_inputs;
inline constexpr int formula_buffers = 2;
// The least buffer of an input that goes by row. One load fills it for a run of tiles, since all
// cores may want the same few lines of L2, and each load of those waits its turn.
inline constexpr std::int64_t run_bytes = 24 * isa::block_bytes;

struct FormulaAxis {
  std::int64_t extent = 1;
  std::int32_t chunk = 1;       // in a tile
  std::uint8_t least_tail = 1;  // of its last chunk
  std::uint8_t spanned_by = 0;  // a bit for each port that is not broadcast along it
  bool reduced = false;
  std::uint8_t spare = 0;

  bool spans(std::size_t port) const { return (spanned_by >> port & 1) != 0; }
  Split split() const { return {extent, chunk, least_tail}; }
};

struct FormulaPlan {
  std::uint64_t number_bits = 0;  // of a double, the operator's attribute
  MoveRules rules;
  std::array<DType, result_port + 1> dtypes{};  // by port
  DType work = DType::float32;
  std::uint8_t inputs = 0;
  std::uint8_t rank = 1;
  std::uint8_t reductions = 0;
  bool reduces = false;  // the result lacks the reduced axes
  bool overflows_to_infinity = true;
  ByRoom<std::uint8_t> registers{};
  std::uint16_t blocks = 1;
  // Blocks that share one reduction. Each then writes a whole result, after the one before.
  std::uint16_t parts = 1;
  std::array<FormulaAxis, max_rank> all_axes{};

  std::span<const FormulaAxis> axes() const { return std::span(all_axes).first(rank); }
  std::span<FormulaAxis> axes() { return std::span(all_axes).first(rank); }
  const FormulaAxis& last_axis() const { return all_axes[rank - 1]; }
  std::size_t used_bytes() const {
    return offsetof(FormulaPlan, all_axes) + rank * sizeof(FormulaAxis);
  }

  // How many tiles there are along the reduced axes, or along the kept ones.
  std::int64_t tiles(bool reduced) const;
  std::int64_t elements(std::size_t port) const;
  std::int64_t reduced_elements() const;
  bool is_broadcast(std::size_t port) const;
  // Whether it is an input of an elementwise formula that is no scalar, but is one along each row.
  bool is_by_row(std::size_t port) const;
};

FormulaPlan read_formula_plan(isa::Core& core, DeviceAddress address);

// Bit k is for axis k.
using AxisSet = std::uint32_t;
AxisSet spanned_axes(const FormulaPlan& plan, std::size_t port);
AxisSet kept_axes(const FormulaPlan& plan);

class FormulaTile {
 public:
  FormulaTile() = default;
  // The last axis is the slowest of the kept ones, so that a row that is broadcast serves long.
  FormulaTile(const FormulaPlan& plan, std::int64_t kept_index, std::int64_t reduced_index);

  std::int64_t columns() const { return ranges_[plan_->rank - 1].size(); }
  std::int64_t pitch() const { return pitch_; }
  std::int64_t rows() const { return lanes(~AxisSet{0}) / pitch_; }
  std::int64_t layers() const;
  bool has_rows(AxisSet axes) const { return (axes >> (plan_->rank - 1) & 1) != 0; }
  // Of an operand with these axes, padding included.
  std::int64_t lanes(AxisSet axes) const;

  // Whether the result is stored as one burst, for which its rows must be packed. Stored one by
  // one, each would write part of a block.
  bool packs_result() const;

  // Between an operand's tensor, which is the source, and its place in the buffer.
  std::int64_t offset_bytes(std::size_t port) const;
  Box box(std::size_t port, bool stores) const;
  // From the rows of an operand with these axes to those of the whole tile.
  Box repetition(AxisSet axes, std::int64_t row_bytes) const;
  bool has_shape_of(const FormulaTile& other) const;

 private:
  // Calls visit(axis) for all but the last, from the fastest in the buffer on.
  void for_each_outer(const auto& visit) const;

  const FormulaPlan* plan_ = nullptr;
  std::array<Range, max_rank> ranges_;
  std::int64_t pitch_ = 0;
};

struct FormulaBuffers {
  explicit FormulaBuffers(const FormulaPlan& plan);

  isa::LocalAddress operand(std::size_t port, int slot) const {
    return static_cast<isa::LocalAddress>(starts[port] + slot * bytes[port]);
  }

  std::array<std::int64_t, result_port + 1> starts{}, bytes{};
  std::int64_t registers_start = 0;
  ByRoom<std::int64_t> register_bytes{};
  std::int64_t end = 0;
};

// From one row of a tile to the next, in lanes.
std::int64_t row_pitch(const FormulaPlan& plan, std::int64_t columns);

}  // namespace npusim::kernels
