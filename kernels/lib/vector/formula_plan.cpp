#include "kernels/lib/vector/formula_plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "kernels/lib/block_moves.hpp"

namespace npusim::kernels {
namespace {

AxisSet axes_where(const FormulaPlan& plan, const auto& test) {
  AxisSet found = 0;
  for (std::size_t axis = 0; axis < plan.rank; ++axis) {
    found |= test(plan.all_axes[axis]) ? 1U << axis : 0;
  }
  return found;
}

bool holds(AxisSet axes, std::size_t axis) { return (axes >> axis & 1) != 0; }

std::int64_t product_over(const FormulaPlan& plan, AxisSet axes, const auto& factor) {
  std::int64_t product = 1;
  for (std::size_t axis = 0; axis < plan.rank; ++axis) {
    if (holds(axes, axis)) product *= std::invoke(factor, plan.all_axes[axis]);
  }
  return product;
}

// Those of the largest tile.
std::int64_t most_lanes(const FormulaPlan& plan, AxisSet axes) {
  return product_over(plan, axes, [&](const FormulaAxis& axis) -> std::int64_t {
    return &axis == &plan.last_axis() ? row_pitch(plan, axis.chunk) : axis.chunk;
  });
}

// Whole repeats, which Compare needs, and an odd number, so that neighbours start in different bank
// groups.
std::int64_t room_for(std::int64_t bytes) { return skewed(bytes, isa::repeat_bytes); }

}  // namespace

std::int64_t FormulaPlan::tiles(bool reduced) const {
  return product_over(*this, reduced ? ~kept_axes(*this) : kept_axes(*this),
                      [](const FormulaAxis& axis) { return axis.split().pieces(); });
}

std::int64_t FormulaPlan::elements(std::size_t port) const {
  return product_over(*this, spanned_axes(*this, port), &FormulaAxis::extent);
}

std::int64_t FormulaPlan::reduced_elements() const {
  return product_over(*this, ~kept_axes(*this), &FormulaAxis::extent);
}

bool FormulaPlan::is_broadcast(std::size_t port) const {
  return std::popcount(spanned_axes(*this, port)) < rank;
}

bool FormulaPlan::is_by_row(std::size_t port) const {
  return reductions == 0 && !last_axis().spans(port) && spanned_axes(*this, port) != 0;
}

FormulaPlan read_formula_plan(isa::Core& core, DeviceAddress address) {
  constexpr std::int64_t header_bytes = offsetof(FormulaPlan, all_axes);
  FormulaPlan plan;
  core.read_bytes(isa::Space::gm, raw(address),
                  std::as_writable_bytes(std::span(&plan, 1)).first(header_bytes));
  core.read_bytes(isa::Space::gm, raw(address + header_bytes), std::as_writable_bytes(plan.axes()));
  return plan;
}

AxisSet spanned_axes(const FormulaPlan& plan, std::size_t port) {
  return axes_where(plan, [port](const FormulaAxis& axis) { return axis.spans(port); });
}

AxisSet kept_axes(const FormulaPlan& plan) {
  return axes_where(plan, [](const FormulaAxis& axis) { return !axis.reduced; });
}

std::int64_t row_pitch(const FormulaPlan& plan, std::int64_t columns) {
  std::int64_t narrowest = std::min<std::int64_t>(element_bytes(plan.work), 4);
  for (std::size_t port = 0; port <= result_port; ++port) {
    if (plan.last_axis().spans(port)) {
      narrowest = std::min(narrowest, element_bytes(plan.dtypes[port]));
    }
  }
  const std::int64_t pitch = round_up(columns, isa::block_bytes / narrowest);
  if (is_float(plan.work) || !plan.last_axis().reduced) return pitch;
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(pitch)));
}

FormulaTile::FormulaTile(const FormulaPlan& plan, std::int64_t kept_index,
                         std::int64_t reduced_index)
    : plan_(&plan) {
  const auto place = [&](std::size_t axis) {
    const Split split = plan.all_axes[axis].split();
    std::int64_t& index = plan.all_axes[axis].reduced ? reduced_index : kept_index;
    ranges_[axis] = split.piece(index % split.pieces());
    index /= split.pieces();
  };
  const std::size_t last = plan.rank - 1;
  if (plan.last_axis().reduced) place(last);
  for (std::size_t axis = last; axis-- > 0;) place(axis);
  if (!plan.last_axis().reduced) place(last);
  pitch_ = row_pitch(plan, columns());
}

void FormulaTile::for_each_outer(const auto& visit) const {
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = plan_->rank - 1; axis-- > 0;) {
      if (plan_->all_axes[axis].reduced == reduced) visit(axis);
    }
  }
}

std::int64_t FormulaTile::layers() const {
  return lanes(~kept_axes(*plan_) & ~(1U << (plan_->rank - 1)));
}

std::int64_t FormulaTile::lanes(AxisSet axes) const {
  std::int64_t count = has_rows(axes) ? pitch_ : 1;
  for_each_outer([&](std::size_t axis) { count *= holds(axes, axis) ? ranges_[axis].size() : 1; });
  return count;
}

bool FormulaTile::packs_result() const {
  const FormulaAxis& last = plan_->last_axis();
  const AxisSet outer = (1U << (plan_->rank - 1)) - 1;
  if (columns() == pitch_ || columns() < last.extent || outer == 0) return false;
  return plan_->reduces ? !last.reduced : (kept_axes(*plan_) & outer) == outer;
}

std::int64_t FormulaTile::offset_bytes(std::size_t port) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < plan_->rank; ++axis) {
    const FormulaAxis& along = plan_->all_axes[axis];
    if (along.spans(port)) offset = offset * along.extent + ranges_[axis].begin;
  }
  return offset * element_bytes(plan_->dtypes[port]);
}

Box FormulaTile::box(std::size_t port, bool stores) const {
  const AxisSet axes = spanned_axes(*plan_, port);
  const std::int64_t size = element_bytes(plan_->dtypes[port]);
  if (stores && packs_result()) return Box(lanes(axes) / pitch_ * columns() * size);
  Box box((has_rows(axes) ? columns() : 1) * size);
  std::int64_t local = (has_rows(axes) ? pitch_ : 1) * size;
  for_each_outer([&](std::size_t axis) {
    if (!holds(axes, axis)) return;
    const AxisSet inner = axes & ~((2U << axis) - 1);
    const std::int64_t stored = product_over(*plan_, inner, &FormulaAxis::extent) * size;
    box.add({ranges_[axis].size(), stores ? local : stored, stores ? stored : local});
    local *= ranges_[axis].size();
  });
  return box;
}

Box FormulaTile::repetition(AxisSet axes, std::int64_t row_bytes) const {
  Box box(row_bytes);
  std::int64_t from = box.bytes;
  std::int64_t to = box.bytes;
  for_each_outer([&](std::size_t axis) {
    const std::int64_t count = ranges_[axis].size();
    box.add({count, holds(axes, axis) ? from : 0, to});
    if (holds(axes, axis)) from *= count;
    to *= count;
  });
  return box;
}

bool FormulaTile::has_shape_of(const FormulaTile& other) const {
  for (std::size_t axis = 0; axis < plan_->rank; ++axis) {
    if (ranges_[axis].size() != other.ranges_[axis].size()) return false;
  }
  return true;
}

FormulaBuffers::FormulaBuffers(const FormulaPlan& plan) {
  for (std::size_t port = 0; port <= result_port; ++port) {
    if (port >= plan.inputs && port != result_port) continue;
    starts[port] = end;
    bytes[port] =
        room_for(most_lanes(plan, spanned_axes(plan, port)) * element_bytes(plan.dtypes[port]));
    if (plan.is_by_row(port)) bytes[port] = std::max(bytes[port], run_bytes);
    end += formula_buffers * bytes[port];
  }
  const std::int64_t lane_bytes = std::min<std::int64_t>(element_bytes(plan.work), 4);
  const std::int64_t lanes = most_lanes(plan, ~AxisSet{0});
  const std::int64_t statistics_bytes =
      plan.reductions > 0 ? most_lanes(plan, kept_axes(plan)) * lane_bytes
                          : lanes / row_pitch(plan, plan.last_axis().chunk) * isa::block_bytes;
  register_bytes = {room_for(lanes * lane_bytes), room_for(statistics_bytes),
                    room_for(ceil_div(lanes, 8)), room_for(lanes * 8)};
  registers_start = end;
  for (std::size_t room = 0; room < room_count; ++room) {
    end += plan.registers[room] * register_bytes[room];
  }
}

}  // namespace npusim::kernels
