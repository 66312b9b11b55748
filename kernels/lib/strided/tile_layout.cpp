#include "kernels/lib/strided/tile_layout.hpp"

#include <cstdlib>
#include <numeric>

#include "kernels/lib/block_moves.hpp"
#include "kernels/lib/strided/reorder.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;

std::int32_t in_whole_blocks(std::int64_t bytes) {
  return static_cast<std::int32_t>(round_up(bytes, block_bytes));
}

// Gives the axis the stride `bytes`, and makes `bytes` hold all of it.
void stack(std::int32_t& stride, std::int32_t& bytes, const CopyAxis& axis) {
  stride = bytes;
  bytes *= axis.split.tile;
}

}  // namespace

TileLayout::TileLayout(CopyPlan& plan, std::int64_t line_bytes, TileStyle style)
    : plan_(plan),
      line_bytes_(line_bytes),
      near_bytes_(style == TileStyle::long_reads ? line_bytes
                                                 : std::min(line_bytes / 4, 4 * block_bytes)) {
  const std::span order(order_.data(), plan.rank - 1U);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::sort(order, {},
                    [&](std::uint8_t k) { return std::pair(std::abs(plan.all_axes[k].src), k); });
  applies_ = admit_axes();
}

bool TileLayout::admit_axes() {
  const std::int64_t inner = plan_.inner_bytes();
  const bool is_lane = transposes_directly(plan_.rules, inner);
  const auto admit = [&](std::int64_t unit) {
    plan_.unit_bytes = static_cast<std::uint8_t>(unit);
    for (std::size_t k = 1; k < plan_.rank; ++k) {
      may_in_[k] = plan_.all_axes[k].src % unit == 0;
      may_out_[k] = true;
    }
    // Longer inner rows move well enough as they are.
    return plan_.rank > 1 && inner < (unit == block_bytes ? 2 : 4) * line_bytes_;
  };
  // A load can read across a short step only if that is whole units.
  std::int64_t steps = inner;
  for (const CopyAxis& axis : plan_.axes().subspan(1)) {
    if (std::abs(axis.src) <= near_bytes_) steps = std::gcd(steps, axis.src);
  }
  switch (plan_.strategy) {
    case Strategy::rows:
      // Rows of whole blocks lie in the buffer as they will in the destination.
      for (std::size_t k = 1; k < plan_.rank; ++k) {
        may_out_[k] = inner % block_bytes == 0 && plan_.all_axes[k].src != 0;
      }
      // A looped load packs any others, along one axis.
      may_out_[1] |= plan_.rules.has_loops && plan_.rank > 1 && plan_.all_axes[1].src > 0 &&
                     plan_.all_axes[1].src < max_nd_stride;
      return true;
    case Strategy::blocks: return inner % block_bytes == 0 && admit(block_bytes);
    case Strategy::transpose: return is_lane && admit_transposed_axes();
    case Strategy::fill:
      if (block_bytes % inner != 0 || inner == block_bytes || !admit(inner)) return false;
      may_out_ = {false, true};
      return plan_.all_axes[1].src == 0 && plan_.all_axes[1].dst == inner;
    case Strategy::gather:
      return plan_.rules.has_gather && (inner % 2 == 0 || plan_.rules.gathers_bytes) &&
             admit(std::gcd(steps % 2 == 0 ? steps : inner, 4));
    case Strategy::interleave: return inner % block_bytes != 0 && admit(std::gcd(steps, 2));
    case Strategy::nd_load:
      admit_nd_axes();
      return plan_.rules.max_dims > 2 && inner <= max_step_bytes && may_out_[1];
    case Strategy::scalar: return inner % block_bytes != 0 && admit(1);
    case Strategy::patch:
      return inner < block_bytes && admit(plan_.rules.element_bytes > 1 ? 2 : 1) && admit_spans();
    case Strategy::threads: break;
  }
  return false;
}

// A span takes in the gaps up to the first long one. No element of another span may lie in them.
// Another stream might write there, so a chip that can store exactly rewrites them only where the
// vendor's ViewCopy does too: between short rows at one pitch.
bool TileLayout::admit_spans() {
  std::int64_t row = plan_.inner_bytes();
  std::int64_t span = row;
  int breaks = 0;
  for (std::size_t k = 1; k < plan_.rank; ++k) {
    const CopyAxis& axis = plan_.all_axes[k];
    if (axis.dst < span) return false;
    const CopyAxis& before = plan_.all_axes[k - 1];
    breaks += axis.dst != before.dst * before.split.size ? 1 : 0;
    if (breaks == 0) row *= axis.split.size;
    may_out_[k] = axis.dst <= std::max(4 * block_bytes, 2 * span);
    span += (axis.split.size - 1) * axis.dst;
  }
  return row < block_bytes && (breaks == 1 || (breaks > 1 && !plan_.rules.unaligned));
}

// An axis can lie in the bursts of only one buffer. The side whose burst is shorter picks first.
bool TileLayout::admit_transposed_axes() {
  const std::int64_t inner = plan_.inner_bytes();
  plan_.unit_bytes = static_cast<std::uint8_t>(inner);
  std::int64_t in_bytes = inner;
  std::int64_t out_bytes = inner;
  const auto claim = [&](bool input) {
    std::int64_t& bytes = input ? in_bytes : out_bytes;
    for (std::size_t k = 1; k < plan_.rank; ++k) {
      const CopyAxis& axis = plan_.all_axes[k];
      if ((input ? axis.src : axis.dst) != bytes || axis.src == 0 || may_in_[k] || may_out_[k]) {
        continue;
      }
      (input ? may_in_ : may_out_)[k] = true;
      bytes *= axis.split.size;
      return true;
    }
    return false;
  };
  for (bool grew = true; grew;) {
    const bool input_first = in_bytes < out_bytes;
    grew = claim(input_first) || claim(!input_first);
  }
  return in_bytes > inner && out_bytes > inner;
}

// One load must walk all axes that pack inner rows closer than blocks.
void TileLayout::admit_nd_axes() {
  const std::size_t walked =
      plan_.rules.max_dims - (plan_.inner_bytes() > plan_.rules.element_bytes ? 1U : 0U);
  for (std::size_t k = 1; k < plan_.rank && k <= walked; ++k) {
    may_out_[k] = plan_.all_axes[k].src >= 0 && plan_.all_axes[k].src < max_nd_stride;
  }
}

// Reading across a gap pays while it saves requests and wastes little of the buffer.
bool TileLayout::joins_input(const CopyAxis& axis) const {
  const std::int64_t stride = std::abs(axis.src);
  if (plan_.strategy == Strategy::transpose) return axis.src == in_.bytes;
  if (stride < in_.bytes) return true;
  const std::int64_t near = std::max(near_bytes_, 2 * in_.bytes);
  return stride == in_.bytes || (in_.bytes < line_bytes_ && stride <= near);
}

void TileLayout::find_input_burst() {
  const CopyAxis* last = plan_.all_axes.data();
  in_ = {last->split.tile};
  plan_.in_origin = 0;
  bool open = last->split.whole();
  for (const std::size_t k : source_order()) {
    CopyAxis& axis = plan_.all_axes[k];
    axis.in = 0;
    axis.in_burst = open && may_in_[k] && axis.src != 0 && joins_input(axis);
    if (axis.in_burst == 0) {
      // Transposes pick their axes by stride, so others may come between them.
      open = open && (axis.src == 0 || plan_.strategy == Strategy::transpose);
      continue;
    }
    const std::int64_t span = (axis.split.tile - 1) * std::abs(axis.src);
    axis.in = static_cast<std::int32_t>(axis.src);
    in_.bytes += span;
    if (axis.src < 0) plan_.in_origin += static_cast<std::int32_t>(span);
    if (!axis.split.whole()) in_.open_axis = k;
    open = axis.split.whole();
  }
}

void TileLayout::find_output_burst() {
  out_ = {1};
  bool open = true;
  for (std::size_t k = 0; k < plan_.rank; ++k) {
    CopyAxis& axis = plan_.all_axes[k];
    const bool joins =
        plan_.strategy == Strategy::patch ? axis.dst <= max_step_bytes : axis.dst == out_.bytes;
    axis.out_burst = k == 0 || (open && may_out_[k] && joins);
    axis.out = axis.out_burst != 0 ? static_cast<std::int32_t>(axis.dst) : 0;
    open = axis.out_burst != 0 && axis.split.whole();
    if (axis.out_burst == 0) continue;
    out_.bytes += (axis.split.tile - 1) * axis.dst;
    if (!open) out_.open_axis = k;
  }
}

// An axis of source stride 0 takes no room outside a burst: its items are one and the same.
void TileLayout::place_input_rows() {
  for (const std::size_t k : source_order()) {
    CopyAxis& axis = plan_.all_axes[k];
    if (axis.in == 0 && axis.src != 0) stack(axis.in, plan_.in_bytes, axis);
  }
}

void TileLayout::place_output_rows() {
  for (CopyAxis& axis : plan_.axes()) {
    const bool differs = axis.src != 0 || plan_.strategy == Strategy::patch;
    if (axis.out == 0 && differs) stack(axis.out, plan_.out_bytes, axis);
  }
}

// Each buffer has a row for each column of the other. Short rows that follow each other in memory
// stay dense, to move as one burst; all others are skewed.
void TileLayout::place_transposed_rows() {
  const std::int64_t unit = plan_.unit_bytes;
  const Square square = square_of(unit, out_.bytes);
  const auto pitch = [&](std::int64_t burst, std::int64_t gm_stride, std::int64_t units) {
    const std::int64_t granule = std::max(block_bytes, units * unit);
    const bool dense = gm_stride == burst && burst % granule == 0 && burst < line_bytes_;
    return static_cast<std::int32_t>(dense ? burst : skewed(burst, granule));
  };
  const std::span axes = plan_.axes().subspan(1);
  const auto first_column = std::ranges::find_if(
      axes, [&](const CopyAxis& axis) { return axis.in_burst != 0 && axis.src == unit; });
  plan_.in_pitch = pitch(in_.bytes, axes.front().src, square.columns);
  plan_.out_pitch = pitch(out_.bytes, first_column->dst, square.rows);
  for (CopyAxis& axis : axes) {
    if (axis.out_burst != 0) axis.in = axis.out / plan_.unit_bytes * plan_.in_pitch;
    if (axis.in_burst != 0) axis.out = axis.in / plan_.unit_bytes * plan_.out_pitch;
  }
  const std::int64_t columns = round_up(in_.bytes / unit, square.columns);
  plan_.in_bytes =
      static_cast<std::int32_t>(round_up(out_.bytes / unit, square.rows) * plan_.in_pitch);
  plan_.out_bytes = static_cast<std::int32_t>(columns * plan_.out_pitch);
}

bool TileLayout::lay_out() {
  plan_.all_axes[0].in = 1;
  plan_.all_axes[0].in_burst = 1;
  find_input_burst();
  find_output_burst();
  plan_.in_bytes = plan_.in_pitch = in_whole_blocks(in_.bytes);
  plan_.out_bytes = plan_.out_pitch = in_whole_blocks(out_.bytes);
  if (plan_.strategy == Strategy::transpose) place_transposed_rows();
  place_output_rows();

  std::int64_t step_bytes = plan_.out_bytes;
  if (reorders_in_buffer(plan_.strategy)) {
    place_input_rows();
    if (interleaves(plan_.strategy)) {
      plan_.in_bytes = static_cast<std::int32_t>(skewed(plan_.in_bytes));
      plan_.out_bytes = static_cast<std::int32_t>(skewed(plan_.out_bytes));
    }
    step_bytes = (plan_.in_bytes + plan_.out_bytes) * plan_.tiles_per_step();
  } else {
    for (CopyAxis& axis : plan_.axes()) axis.in = axis.out;
    plan_.in_bytes = plan_.out_bytes;
  }
  if (plan_.strategy == Strategy::gather &&
      plan_.out_pitch / plan_.unit_bytes > max_gather_entries) {
    return false;
  }
  const std::int64_t scratch = scratch_bytes(plan_);
  return std::max(step_bytes, scratch) <= max_step_bytes &&
         step_bytes * plan_.buffers + scratch <= plan_.rules.ub_end;
}

}  // namespace npusim::kernels
