#include "kernels/lib/strided/reorder.hpp"

#include <numeric>

#include "kernels/lib/block_moves.hpp"

namespace npusim::kernels {
namespace {

using isa::block_bytes;
using isa::Pipe;

// How much a buffer grows when each of its units takes a block.
std::int64_t spread(const CopyPlan& plan) { return block_bytes / plan.unit_bytes; }

// From the input buffer to the output buffer, both magnified. Axes that repeat the same output are
// left to the store.
Box reorder_box(const CopyPlan& plan, const Extents& extents, std::int64_t scale = 1) {
  Box box(extents[0] * scale);
  for (std::size_t k = 1; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.out != 0) box.add({extents[k], axis.in * scale, axis.out * scale});
  }
  return box;
}

// The bursts of one buffer are the columns of the other.
Matrices as_matrices(const CopyPlan& plan, const Extents& extents) {
  Matrices matrices{plan.unit_bytes, 1, 1, plan.in_pitch, plan.out_pitch};
  for (std::size_t k = 1; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.in_burst != 0) {
      matrices.columns *= extents[k];
    } else if (axis.out_burst != 0) {
      matrices.rows *= extents[k];
    } else if (axis.out != 0) {
      matrices.batch.add({extents[k], axis.in, axis.out});
    }
  }
  return matrices;
}

// From the spread input buffer, where each element fills a block, along the bursts of the output.
Box fill_box(const CopyPlan& plan, const Extents& extents) {
  Box box(block_bytes);
  for (std::size_t k = 1; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.out_burst != 0) {
      box.add({ceil_div(extents[k], spread(plan)), 0, block_bytes});
    } else if (axis.out != 0) {
      box.add({extents[k], axis.in * spread(plan), axis.out});
    }
  }
  return box;
}

// Sixteen buffers are the rows of a matrix, so that one block holds the same unit of each.
Matrices interleaving(const CopyPlan& plan, std::int64_t buffer_bytes) {
  return {plan.unit_bytes, interleaved_tiles, buffer_bytes / plan.unit_bytes, buffer_bytes,
          block_bytes};
}

Matrices separating(const CopyPlan& plan) {
  return {plan.unit_bytes, plan.out_bytes / plan.unit_bytes, interleaved_tiles, block_bytes,
          plan.out_bytes};
}

void interleave(TileCore io, const CopyPlan& plan, const TileBuffers& ub) {
  const std::int64_t reordered = ub.scratch + plan.in_bytes * spread(plan);
  transpose_matrices(io, ub.in, ub.scratch, interleaving(plan, plan.in_bytes));
  if (plan.strategy == Strategy::patch) {
    transpose_matrices(io, ub.out, reordered, interleaving(plan, plan.out_bytes));
  }
  io.core.barrier(Pipe::vector);
  copy_blocks(io, ub.scratch + plan.in_origin * spread(plan), reordered,
              reorder_box(plan, full_tile(plan).extents, spread(plan)));
  io.core.barrier(Pipe::vector);
  transpose_matrices(io, reordered, ub.out, separating(plan));
}

// Each value of the input buffer, along its block in the spread one.
Box values_to_spread(const CopyPlan& plan, const Extents& extents) {
  Box box(plan.unit_bytes);
  box.add({spread(plan), 0, plan.unit_bytes});
  for (std::size_t k = 1; k < plan.rank; ++k) {
    const CopyAxis& axis = plan.all_axes[k];
    if (axis.in != 0) box.add({extents[k], axis.in, axis.in * spread(plan)});
  }
  return box;
}

void fill(TileCore io, const CopyPlan& plan, const TileBuffers& ub, const Extents& extents) {
  if (transposes_directly(plan.rules, plan.unit_bytes)) {
    io.core.barrier(Pipe::vector);
    spread_units(io, ub.in, ub.scratch, plan.unit_bytes, plan.in_bytes / plan.unit_bytes);
    io.core.barrier(Pipe::vector);
  } else {
    // The vector unit cannot spread what is wider than its lanes.
    io.hand_over(Pipe::vector, Pipe::scalar);
    scalar_copy(io.core, ub.in + plan.in_origin, ub.scratch + plan.in_origin * spread(plan),
                values_to_spread(plan, extents));
    io.hand_over(Pipe::scalar, Pipe::vector);
  }
  copy_blocks(io, ub.scratch + plan.in_origin * spread(plan), ub.out, fill_box(plan, extents));
}

void gather(TileCore io, const CopyPlan& plan, const TileBuffers& ub, const Extents& extents) {
  std::int64_t bytes = 1;
  for (std::size_t k = 0; k < plan.rank; ++k) bytes += (extents[k] - 1) * plan.all_axes[k].out;
  io.issue(isa::Gather{.dst = ub.out,
                       .src = ub.in,
                       .src_bytes = static_cast<std::uint32_t>(plan.in_bytes),
                       .offsets = ub.scratch,
                       .count = static_cast<std::uint32_t>(bytes / plan.unit_bytes),
                       .element_bytes = plan.unit_bytes});
}

}  // namespace

std::int64_t scratch_bytes(const CopyPlan& plan) {
  switch (plan.strategy) {
    case Strategy::fill: return plan.in_bytes * spread(plan);
    case Strategy::gather: return gather_table_bytes(plan);
    case Strategy::interleave:
    case Strategy::patch: return (plan.in_bytes + plan.out_bytes) * spread(plan);
    default: return 0;
  }
}

std::optional<Pipe> reorder_pipe(Strategy strategy) {
  if (!reorders_in_buffer(strategy)) return std::nullopt;
  return strategy == Strategy::scalar ? Pipe::scalar : Pipe::vector;
}

void reorder(TileCore io, const CopyPlan& plan, const TileBuffers& ub, const Extents& extents) {
  const std::int64_t origin = ub.in + plan.in_origin;
  switch (plan.strategy) {
    case Strategy::rows:
    case Strategy::nd_load:
    case Strategy::threads: return;
    case Strategy::blocks: return copy_blocks(io, origin, ub.out, reorder_box(plan, extents));
    case Strategy::transpose:
      return transpose_matrices(io, origin, ub.out, as_matrices(plan, extents));
    case Strategy::fill: return fill(io, plan, ub, extents);
    case Strategy::gather: return gather(io, plan, ub, extents);
    case Strategy::interleave:
    case Strategy::patch: return interleave(io, plan, ub);
    case Strategy::scalar: return scalar_copy(io.core, origin, ub.out, reorder_box(plan, extents));
  }
}

double reorder_cycles(const Chip& chip, const CopyPlan& plan) {
  const Extents extents = full_tile(plan).extents;
  const auto head = static_cast<double>(chip.vector_head_cycles);
  const auto copying = [&](const Box& box) {
    return head + copy_blocks_cycles(chip, plan.rules, box);
  };
  const auto transposing = [&](const Matrices& matrices) {
    return head + transpose_cycles(chip, plan.rules, matrices);
  };
  const auto by_scalar = [&](const Box& box) {
    const std::int64_t moves = box.bursts() * (box.bytes / std::gcd(box.bytes, 8));
    return static_cast<double>(moves * chip.scalar_move_cycles);
  };
  switch (plan.strategy) {
    case Strategy::rows:
    case Strategy::nd_load:
    case Strategy::threads: break;
    case Strategy::blocks: return copying(reorder_box(plan, extents));
    case Strategy::transpose: return transposing(as_matrices(plan, extents));
    case Strategy::fill:
      return copying(fill_box(plan, extents)) +
             (transposes_directly(plan.rules, plan.unit_bytes)
                  ? head + static_cast<double>(ceil_div(scratch_bytes(plan), isa::repeat_bytes))
                  : by_scalar(values_to_spread(plan, extents)));
    case Strategy::gather:
      return head + plan.out_bytes / (plan.unit_bytes * chip.vector_gather_elements_per_cycle);
    case Strategy::interleave:
    case Strategy::patch:
      return transposing(interleaving(plan, plan.in_bytes)) +
             copying(reorder_box(plan, extents, spread(plan))) +
             transposing(separating(plan)) * (plan.strategy == Strategy::patch ? 2 : 1);
    case Strategy::scalar: return by_scalar(reorder_box(plan, extents));
  }
  return 0;
}

}  // namespace npusim::kernels
