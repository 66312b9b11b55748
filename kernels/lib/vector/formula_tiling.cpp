#include "kernels/lib/vector/formula_tiling.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/lib/flat_plan.hpp"
#include "kernels/lib/tiling_data.hpp"

namespace npusim::kernels {
namespace {

// A row is cut at multiples of this, so that a piece of any type is at least two blocks.
constexpr std::int64_t column_granule = 64;
// Below this, the columns of a reduction would share lines of L2 with those of other cores.
constexpr std::int64_t least_reduced_width = 256;
// Each lane adds up its part of a row in one chain, which this keeps to 256 terms.
constexpr std::int64_t most_reduced_columns = 16384;
// A reduction of fewer tiles ends before the cores that shared it could have met.
constexpr std::int64_t least_shared_tiles = 8;

// Drops the axes of one element, and joins neighbours that all operands treat alike.
void merge_axes(const FormulaTask& task, FormulaPlan& plan) {
  const auto all_ports = static_cast<std::uint8_t>(((1U << plan.inputs) - 1) | 1U << result_port);
  plan.all_axes[0] = {.spanned_by = all_ports};
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < task.shape.size(); ++axis) {
    if (task.shape[axis] == 1) continue;
    FormulaAxis next{.extent = task.shape[axis],
                     .spanned_by = all_ports,
                     .reduced = (task.reduced >> axis & 1) != 0};
    const std::size_t back = task.shape.size() - axis;
    for (std::size_t port = 0; port < plan.inputs; ++port) {
      const Dims& own = task.inputs[port].shape;
      if (back > own.size() || own[own.size() - back] == 1) next.spanned_by ^= 1U << port;
    }
    FormulaAxis* outer = rank > 0 ? &plan.all_axes[rank - 1] : nullptr;
    if (outer != nullptr && outer->spanned_by == next.spanned_by &&
        outer->reduced == next.reduced) {
      outer->extent *= next.extent;
    } else {
      plan.all_axes[rank++] = next;
    }
  }
  plan.rank = static_cast<std::uint8_t>(std::max<std::size_t>(rank, 1));
}

// The most of each axis that a tile may take, if all cores are to have work. As measured block
// counts show, the vendor deals out the outermost axis that has enough, and the next only if each
// entry can have several cores.
Dims core_shares(const FormulaPlan& plan, std::int64_t cores) {
  if (is_flat(plan)) {
    std::int64_t widest = element_bytes(plan.work);
    for (std::size_t port = 0; port <= result_port; ++port) {
      if (plan.last_axis().spans(port)) widest = std::max(widest, element_bytes(plan.dtypes[port]));
    }
    return {elementwise_share(plan.last_axis().extent, widest, cores)};
  }
  Dims shares;
  for (const FormulaAxis& axis : plan.axes()) {
    std::int64_t share = axis.reduced ? axis.extent : ceil_div(axis.extent, cores);
    if (!axis.reduced) cores = std::max<std::int64_t>(cores / axis.extent, 1);
    if (&axis == &plan.last_axis()) {
      share = round_up(share, plan.reductions > 0 ? least_reduced_width : column_granule);
    }
    shares.push_back(share);
  }
  return shares;
}

// Grows a tile of at most `capacity` lanes from the last axis outwards. Only one kept axis is cut,
// so that an operand without rows is one burst.
void choose_chunks(FormulaPlan& plan, const Dims& shares, std::int64_t capacity) {
  FormulaAxis& last = plan.axes().back();
  std::int64_t width = last.reduced ? std::min(capacity, most_reduced_columns) : capacity;
  if (!last.reduced && plan.reductions > 0) {
    width = std::max(capacity / plan.reduced_elements(),
                     std::clamp(capacity / 16, column_granule, least_reduced_width));
  }
  last.chunk = static_cast<std::int32_t>(
      std::min({last.extent, shares.back(), round_down(width, column_granule)}));
  std::int64_t room = std::max<std::int64_t>(capacity / row_pitch(plan, last.chunk), 1);
  bool cut = last.chunk < last.extent;
  for (std::size_t at = plan.rank - 1; at-- > 0;) {
    FormulaAxis& axis = plan.all_axes[at];
    axis.chunk = static_cast<std::int32_t>(cut && !axis.reduced ? 1 : std::min(shares[at], room));
    room /= axis.chunk;
    cut = cut || axis.chunk < axis.extent;
  }
}

// The largest tile that the buffer holds, shrunk so that a core's tiles are alike.
void fit_chunks(FormulaPlan& plan, const Dims& shares, const TilingRequest& request) {
  const auto fits = [&](std::int64_t granules) {
    choose_chunks(plan, shares, granules * column_granule);
    return FormulaBuffers(plan).end <= plan.rules.ub_end;
  };
  if (!fits(1)) refuse_small_buffer(request);
  std::int64_t best = 1;
  for (std::int64_t step = max_move_bytes / 16 / column_granule + 1; step > 0; step /= 2) {
    if (fits(best + step)) best += step;
  }
  fits(best);
  for (std::size_t at = 0; at < plan.rank; ++at) {
    FormulaAxis& axis = plan.all_axes[at];
    if (axis.chunk == axis.extent) continue;
    const std::int64_t share = std::min(shares[at], axis.extent);
    const std::int64_t even = ceil_div(share, ceil_div(share, axis.chunk));
    axis.chunk =
        static_cast<std::int32_t>(round_up(even, at + 1 == plan.rank ? column_granule : 1));
  }
}

// Only a reduction of several groups of tiles needs the registers that carry them.
void fit_tiles(FormulaPlan& plan, const Dims& shares, const TilingRequest& request) {
  fit_chunks(plan, shares, request);
  if (plan.tiles(true) <= tiles_per_group) return;
  plan.registers[static_cast<std::size_t>(Room::statistics)] +=
      group_levels * (plan.work == DType::int64 ? 2 : 1);
  fit_chunks(plan, shares, request);
}

// Without unaligned moves, such a store is patched into bytes that another core may be writing.
// That of a flat result is its last, beyond which nobody writes.
bool has_short_stores(const FormulaPlan& plan) {
  if (plan.rules.unaligned || is_flat(plan)) return false;
  Box box = FormulaTile(plan, plan.tiles(false) - 1, plan.tiles(true) - 1).box(result_port, true);
  box.merge();
  return box.bytes < isa::block_bytes;
}

void choose_blocks(FormulaPlan& plan, const Dims& shares, std::int64_t cores, bool may_share) {
  std::int64_t blocks = 1;
  for (std::size_t at = 0; at < plan.rank; ++at)
    blocks *= ceil_div(plan.all_axes[at].extent, shares[at]);
  if (may_share && plan.tiles(true) >= least_shared_tiles) {
    plan.parts = static_cast<std::uint16_t>(std::min(cores / blocks, plan.tiles(true) / 2));
  }
  plan.blocks = static_cast<std::uint16_t>(blocks * plan.parts);
  if (has_short_stores(plan)) plan.blocks = plan.parts = 1;
}

std::uint64_t strategy_key(const FormulaPlan& plan) {
  if (plan.reductions == 0) return is_flat(plan) ? formula_key::flat : formula_key::broadcast;
  if (plan.parts > 1) return formula_key::shared;
  return plan.tiles(true) > 1 ? formula_key::in_pieces : formula_key::whole;
}

}  // namespace

FormulaPlan plan_formula(const FormulaTask& task, const TilingRequest& request) {
  FormulaPlan plan{
      .number_bits = std::bit_cast<std::uint64_t>(task.number),
      .rules = move_rules(request.chip, 1, scalar_costs(request, task.setup_operations)),
      .work = task.work,
      .inputs = static_cast<std::uint8_t>(task.inputs.size()),
      .overflows_to_infinity = request.chip.vector_has_infinity_mode};
  std::ranges::transform(task.inputs, plan.dtypes.begin(), &op::TensorType::dtype);
  plan.dtypes[result_port] = task.result;
  merge_axes(task, plan);
  Terms::survey(task.formula, plan);
  for (FormulaAxis& axis : plan.axes()) {
    if (plan.reduces && axis.reduced) axis.spanned_by ^= 1U << result_port;
  }
  if (!plan.rules.unaligned && !is_flat(plan)) plan.axes().back().least_tail = isa::block_bytes;

  const Dims shares = core_shares(plan, request.cores);
  if (task.may_share) {
    FormulaPlan shared = plan;
    shared.dtypes[result_port] = task.work;
    fit_tiles(shared, shares, request);
    choose_blocks(shared, shares, request.cores, true);
    if (shared.parts > 1) return shared;
  }
  fit_tiles(plan, shares, request);
  choose_blocks(plan, shares, request.cores, false);
  return plan;
}

Tiling tiling_of(const FormulaPlan& plan) {
  constexpr std::array strategies{"flat", "broadcast", "whole", "in pieces", "shared"};  // by key
  Tiling tiling{.key = strategy_key(plan), .blocks = plan.blocks};
  tiling.strategy = strategies.at(tiling.key);
  if (plan.work == DType::int64 || (plan.reductions > 0 && !is_float(plan.work))) {
    tiling.key += formula_key::emulated;
  }
  for (const FormulaAxis& axis : plan.axes()) tiling.tile_shape.push_back(axis.chunk);
  if (plan.tiles(false) > 1 && has_short_stores(plan)) {
    tiling.remark = "it stores fewer than 32 bytes at a time, which on this chip one core must do";
  }
  append_bytes(tiling.data, plan, plan.used_bytes());
  return tiling;
}

}  // namespace npusim::kernels
