// A block's walk over its tiles.
#include "kernels/lib/vector/formula.hpp"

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
    now.loaded = 0;
    for (std::size_t port = 0; port < plan_.inputs; ++port) {
      if (step > 0 && plan_.is_broadcast(port) && now.tile.shares(steps_[1 - slot].tile, port)) {
        continue;
      }
      now.loaded |= 1U << port;
      load_tile(io_, addresses_.inputs[port] + now.tile.offset_bytes(port),
                terms_.buffers().operand(port, slot), now.tile.box(port, false));
    }
  }

  void work(std::int64_t /*step*/, int slot) override {
    const Step& now = steps_[slot];
    terms_.evaluate(formula_, now.tile, now.turn, slot, now.loaded);
  }

  void store(std::int64_t /*step*/, int slot) override {
    const Step& now = steps_[slot];
    if (!now.turn.finishes) return;
    store_tile(io_, terms_.buffers().operand(result_port, slot),
               addresses_.result + now.tile.offset_bytes(result_port),
               now.tile.box(result_port, true));
  }

 private:
  struct Step {
    FormulaTile tile;
    FormulaTurn turn;
    unsigned loaded = 0;
  };

  TileCore io_;
  Formula formula_;
  const FormulaPlan& plan_;
  FormulaAddresses addresses_;
  Terms terms_;
  Range kept_, reduced_;  // the numbers of its tiles
  std::int64_t passes_ = 1;
  std::array<Step, formula_buffers> steps_;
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
