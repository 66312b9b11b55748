// The work on one tile.
#include <algorithm>
#include <utility>

#include "kernels/lib/vector/formula.hpp"
#include "kernels/lib/vector/rows.hpp"

namespace npusim::kernels {

Terms::Terms(const FormulaPlan& plan, const TileCore* io) : plan_(plan), io_(io), buffers_(plan) {
  pipe_.overflows_to_infinity = plan.overflows_to_infinity;
  if (io != nullptr) {
    pipe_.registers = {buffers_.registers_start, plan.registers, buffers_.register_bytes};
  }
}

VectorKind Terms::kind_of(AxisSet axes) {
  return {&pipe_, plan_.work, Room::tile, tile_->lanes(axes)};
}

Vector Terms::stored_input(std::size_t port, Room room) {
  VectorKind kind = kind_of(spanned_axes(plan_, port));
  kind.room = room;
  return read_elements(kind, places_.addresses[port], plan_.dtypes[port]);
}

Vector Terms::operator[](std::size_t port) {
  if (is_by_row(port)) return rows_from_blocks(by_row(port), {tile_->columns(), tile_->pitch()});
  return plan_.is_broadcast(port) ? broadcast_inputs_[port] : stored_input(port);
}

Vector Terms::combine_by_row(isa::Arithmetic operation, Vector whole, const Vector& blocks) const {
  return combine_rows(operation, std::move(whole), blocks, {tile_->columns(), tile_->pitch()});
}

Vector Terms::broadcast(Vector values, AxisSet axes) {
  const bool filled = !tile_->has_rows(axes);
  if (filled) values = fill_rows(values, {tile_->columns(), tile_->pitch()});
  if (filled && values.kind.count == tile_->lanes(~AxisSet{0})) return values;
  const std::int64_t row_bytes = tile_->pitch() * values.kind.lane_bytes();
  return repeat_rows(values, tile_->repetition(axes, row_bytes), Room::tile);
}

Vector Terms::blocks_for_rows(std::size_t port) {
  const AxisSet axes = spanned_axes(plan_, port);
  Vector blocks = fill_blocks(stored_input(port, Room::statistics), Room::statistics);
  if (tile_->lanes(axes) == tile_->rows()) return blocks;
  return repeat_rows(blocks, tile_->repetition(axes, isa::block_bytes), Room::statistics);
}

Vector Terms::reduce(isa::Arithmetic operation, Vector values) {
  const std::size_t number = reductions_++;
  if (!turn_.alone && number < turn_.pass) return statistics_[number];

  values = fold_layers(operation, std::move(values), tile_->layers());
  if (plan_.last_axis().reduced) {
    values = fold_rows(operation, std::move(values), {tile_->columns(), tile_->pitch()});
  } else {
    const Vector layer = std::move(values);
    values = blank({&pipe_, plan_.work, Room::statistics, layer.kind.count});
    copy_into(values, layer);
  }
  if (turn_.alone || number > turn_.pass) return values;

  statistics_.resize(std::max(statistics_.size(), number + 1));
  Vector& group = statistics_[number];
  group = turn_.along % tiles_per_group == 0 ? values : combine(operation, values, group);
  if (turn_.last || (turn_.along + 1) % tiles_per_group == 0) carry(operation, group);
  // What follows needs the whole of this reduction, and so waits for a later pass.
  if (!turn_.finishes) pipe_.use_core(nullptr);
  return group;
}

// Counts up as an odometer does. After the last tile, the group takes in all that was carried.
void Terms::carry(isa::Arithmetic operation, Vector& group) {
  std::int64_t groups = (turn_.along + 1) / tiles_per_group;
  for (std::optional<Vector>& level : carried_) {
    if (level) group = combine(operation, std::move(group), *std::exchange(level, std::nullopt));
    if (!turn_.last && (groups % tiles_per_group != 0 || &level == &carried_.back())) {
      level = group;
      return;
    }
    groups /= tiles_per_group;
  }
}

void Terms::evaluate(Formula formula, const FormulaTile& tile, const FormulaTurn& turn,
                     const FormulaPlaces& places) {
  pipe_.use_core(io_);
  tile_ = &tile;
  turn_ = turn;
  places_ = places;
  reductions_ = 0;
  for (std::size_t port = 0; port < plan_.inputs; ++port) {
    if (!plan_.is_broadcast(port) || (places.fresh >> port & 1) == 0) continue;
    broadcast_inputs_[port] = {};
    broadcast_inputs_[port] = is_by_row(port)
                                  ? blocks_for_rows(port)
                                  : broadcast(stored_input(port), spanned_axes(plan_, port));
  }
  Vector result = formula(*this);
  gave_statistics_ = result.kind.room == Room::statistics;
  if (tile.packs_result()) result = pack_rows(result, {tile.columns(), tile.pitch()});
  write_elements(result, places.addresses[result_port], plan_.dtypes[result_port]);
  pipe_.use_core(nullptr);
}

void Terms::survey(Formula formula, FormulaPlan& plan) {
  // A tile that takes every optional step: several layers, and ragged rows, wider than a repeat.
  FormulaPlan sample = plan;
  for (FormulaAxis& axis : sample.axes()) axis.extent = axis.chunk = 3;
  sample.axes().back().extent = sample.axes().back().chunk = isa::repeat_bytes - 1;
  const FormulaTile tile(sample, 0, 0);
  Terms first(sample, nullptr);
  first.evaluate(formula, tile, {}, {});
  plan.reductions = sample.reductions = static_cast<std::uint8_t>(first.reductions_);
  plan.reduces = sample.reduces = first.gave_statistics_;
  Terms terms(sample, nullptr);
  terms.evaluate(formula, tile, {}, {});
  // Registers that outlast a tile are all taken only in the second round.
  for (int round = 0; round < 2; ++round) {
    for (std::size_t pass = 0; pass <= plan.reductions; ++pass) {
      for (const std::int64_t along : {0, 1}) {
        terms.evaluate(formula, tile, {pass, along, false, false, false}, {});
      }
    }
  }
  plan.registers = terms.pipe_.registers.counts();
}

}  // namespace npusim::kernels
