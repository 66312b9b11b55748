// Chooses the extents of a tile, and places its two buffers in UB as one strategy needs them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include "kernels/lib/strided/copy_plan.hpp"

namespace npusim::kernels {

// No one way to grow a tile suits all copies, so tiling tries each that could differ.
enum class TileStyle : std::uint8_t {
  plain,
  repeats_first,  // it takes in the axes that repeat the source, which is then loaded less often
  long_reads,     // its loads read across gaps of up to a line
};

// The bursts of one buffer.
struct Burst {
  std::int64_t bytes = 0;
  // The axis that would lengthen them, if the tile grew along it.
  std::optional<std::size_t> open_axis;
};

// Works on a plan whose axes are still in the destination's order.
class TileLayout {
 public:
  TileLayout(CopyPlan& plan, std::int64_t line_bytes, TileStyle style);

  // Whether the plan's strategy can do this copy at all, on this chip.
  bool applies() const { return applies_; }

  // Sets strides and sizes for the present tile extents, and returns whether the buffer holds them.
  bool lay_out();

  const Burst& in() const { return in_; }
  const Burst& out() const { return out_; }
  // The axes after the inner row, by rising source stride.
  std::span<const std::uint8_t> source_order() const { return {order_.data(), plan_.rank - 1U}; }

 private:
  bool admit_axes();
  bool admit_transposed_axes();
  void admit_nd_axes();
  bool admit_spans();
  bool joins_input(const CopyAxis& axis) const;
  void find_input_burst();
  void find_output_burst();
  void place_input_rows();
  void place_output_rows();
  void place_transposed_rows();

  CopyPlan& plan_;
  std::int64_t line_bytes_;
  std::int64_t near_bytes_;  // the longest step that a load reads across
  std::array<std::uint8_t, max_copy_axes> order_{};
  // Which axes the strategy lets into the bursts of each buffer.
  std::array<bool, max_copy_axes> may_in_{};
  std::array<bool, max_copy_axes> may_out_{};
  bool applies_ = false;
  Burst in_;
  Burst out_;
};

// Completes a plan that has its merged axes, rules, strategy, buffers and most blocks. A step aims
// for `step_bytes` of output. Returns false if the strategy cannot do the copy on this chip.
bool shape_tiles(CopyPlan& plan, std::int64_t step_bytes, std::int64_t line_bytes, TileStyle style);

}  // namespace npusim::kernels
