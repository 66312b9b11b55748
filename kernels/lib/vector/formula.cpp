// A block's walk over its tiles.
#include "kernels/lib/vector/formula.hpp"

#include <algorithm>
#include <utility>

#include "kernels/lib/pipeline.hpp"

namespace npusim::kernels {
namespace {

class FormulaStages final : public Stages {
 public:
  FormulaStages(isa::Core& core, Formula formula, const FormulaPlan& plan,
                const FormulaAddresses& addresses, std::int64_t block)
      : io_{core, plan.rules},
        formula_(formula),
        plan_(plan),
        addresses_(addresses),
        terms_(plan, &io_) {
    const std::int64_t part = block % plan.parts;
    kept_ = share_of(plan.tiles(false), block / plan.parts, plan.blocks / plan.parts);
    reduced_ = share_of(plan.tiles(true), part, plan.parts);
    if (reduced_.size() > 1) passes_ = plan.reductions + (plan.reduces ? 0 : 1);
    addresses_.result = addresses.result +
                        part * plan.elements(result_port) * element_bytes(plan.dtypes[result_port]);
  }

  std::int64_t steps() const { return kept_.size() * passes_ * reduced_.size(); }

  void load(std::int64_t step, int slot) override {
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    const std::int64_t along = step % reduced_.size();
    const std::int64_t pass = step / reduced_.size() % passes_;
    Step& now = steps_[slot];
    now.tile = {plan_, kept_.begin + step / reduced_.size() / passes_, reduced_.begin + along};
    now.turn = {.pass = static_cast<std::size_t>(pass),
                .along = along,
                .last = along + 1 == reduced_.size(),
                .finishes = pass + 1 == passes_ && (!plan_.reduces || along + 1 == reduced_.size()),
                .alone = reduced_.size() == 1};
    const Step& before = steps_[1 - slot];
    now.places.fresh = 0;
    now.places.addresses[result_port] = terms_.buffers().operand(result_port, slot);
    for (std::size_t port = 0; port < plan_.inputs; ++port) {
      if (step > 0 && plan_.is_broadcast(port) && now.tile.has_shape_of(before.tile) &&
          now.tile.offset_bytes(port) == before.tile.offset_bytes(port)) {
        continue;
      }
      now.places.fresh |= 1U << port;
      now.places.addresses[port] = plan_.is_by_row(port) ? take_from_run(port, step, now.tile)
                                                         : load_input(port, now.tile, slot, {});
    }
  }

  void work(std::int64_t /*step*/, int slot) override {
    const Step& now = steps_[slot];
    terms_.evaluate(formula_, now.tile, now.turn, now.places);
  }

  void store(std::int64_t /*step*/, int slot) override {
    const Step& now = steps_[slot];
    if (!now.turn.finishes) return;
    store_tile(io_, now.places.addresses[result_port],
               addresses_.result + now.tile.offset_bytes(result_port),
               now.tile.box(result_port, true));
  }

 private:
  struct Step {
    FormulaTile tile;
    FormulaTurn turn;
    FormulaPlaces places;
  };
  // What is left of one load of an input for several tiles.
  struct Run {
    Loop tiles{.count = 0};
    std::int64_t next = 0;  // in the buffer
    int slot = 0;
  };

  isa::LocalAddress load_input(std::size_t port, const FormulaTile& tile, int slot,
                               const Loop& tiles) {
    const isa::LocalAddress address = terms_.buffers().operand(port, slot);
    Box box = tile.box(port, false);
    box.add(tiles);
    load_tile(io_, addresses_.inputs[port] + tile.offset_bytes(port), address, box);
    return address;
  }

  // The tiles from this one on that are alike, whose parts of the input are evenly spaced and fit.
  Loop run_from(std::size_t port, std::int64_t step, const FormulaTile& tile) const {
    const std::int64_t bytes =
        tile.lanes(spanned_axes(plan_, port)) * element_bytes(plan_.dtypes[port]);
    Loop tiles{.dst = round_up(bytes, isa::block_bytes)};
    for (; tiles.count < std::min(run_bytes / tiles.dst, steps() - step); ++tiles.count) {
      const FormulaTile next(plan_, kept_.begin + step + tiles.count, 0);
      const std::int64_t distance = next.offset_bytes(port) - tile.offset_bytes(port);
      if (tiles.count == 1) tiles.src = distance;
      if (distance <= 0 || distance != tiles.count * tiles.src || !next.has_shape_of(tile)) break;
    }
    return tiles;
  }

  isa::LocalAddress take_from_run(std::size_t port, std::int64_t step, const FormulaTile& tile) {
    Run& run = runs_[port];
    if (run.tiles.count == 0) {
      run.tiles = run_from(port, step, tile);
      run.slot = 1 - run.slot;
      run.next = load_input(port, tile, run.slot, run.tiles);
    }
    --run.tiles.count;
    return static_cast<isa::LocalAddress>(std::exchange(run.next, run.next + run.tiles.dst));
  }

  TileCore io_;
  Formula formula_;
  const FormulaPlan& plan_;
  FormulaAddresses addresses_;
  Terms terms_;
  Range kept_, reduced_;  // the numbers of its tiles
  std::int64_t passes_ = 1;
  std::array<Step, formula_buffers> steps_;
  std::array<Run, max_formula_inputs> runs_;
};

}  // namespace

void run_formula(isa::Core& core, Formula formula, const FormulaPlan& plan,
                 const FormulaAddresses& addresses, std::int64_t block) {
  if (plan.rules.scalar.setup_cycles > 0) core.scalar_work(plan.rules.scalar.setup_cycles);
  FormulaStages stages(core, formula, plan, addresses, block);
  run_pipeline(core, stages, stages.steps(), formula_buffers, isa::Pipe::vector);
}

isa::KernelFunction formula_program(Formula formula, std::size_t inputs) {
  return [=](isa::Core& core) {
    std::array<DeviceAddress, max_formula_inputs + 2> slots{};
    core.read_bytes(isa::Space::gm, raw(core.block().arguments),
                    std::as_writable_bytes(std::span(slots).first(inputs + 2)));
    FormulaAddresses addresses{.result = slots[inputs]};
    std::copy_n(slots.begin(), inputs, addresses.inputs.begin());
    run_formula(core, formula, read_formula_plan(core, slots[inputs + 1]), addresses,
                core.block().index);
  };
}

}  // namespace npusim::kernels
