// StandIn: takes the place of an operator that npusim does not know. It reads all of its inputs and
// writes zeros to its result, as an elementwise kernel without arithmetic would.
#include <algorithm>

#include "base/error.hpp"
#include "kernels/lib/flat_plan.hpp"
#include "kernels/lib/listed_inputs.hpp"
#include "kernels/lib/pipeline.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"

namespace npusim::kernels {
namespace {

using isa::Pipe;

constexpr std::int64_t slice_granule_bytes = 512;

// Every tensor is cut into the same number of slices, so one that lies on the result is read before
// it is written. The bytes of each input follow in the tiling data.
struct StandInTiling {
  std::int64_t result_bytes = 0;
  std::int64_t steps = 1;  // of each block
  MoveRules rules;
  std::int32_t buffer_bytes = 0;  // there are two for the inputs, and one of zeros
};

std::int64_t slice_bytes(std::int64_t bytes, std::int64_t slices) {
  return round_up(ceil_div(bytes, slices), slice_granule_bytes);
}

class StandInStages final : public Stages {
 public:
  explicit StandInStages(isa::Core& core)
      : slots_(read_listed_slots(core)),
        tiling_(core.read<StandInTiling>(slots_.tiling)),
        input_bytes_(read_list(core, slots_.tiling + sizeof(tiling_), slots_.inputs.size())),
        io_{core, tiling_.rules} {}

  void run() {
    const std::int64_t bytes = slice(tiling_.result_bytes, 0).size();
    if (bytes > 0) {
      io_.issue(isa::Duplicate{{buffer(2)}, isa::Lanes::counted(ceil_div(bytes, 2))});
      io_.hand_over(Pipe::vector, Pipe::mte3);
    }
    run_pipeline(io_.core, *this, tiling_.steps, 2, std::nullopt);
  }

  void load(std::int64_t step, int slot) override {
    io_.core.scalar_work(io_.rules.scalar.tile_cycles);
    std::int64_t used = 0;
    for (std::size_t port = 0; port < input_bytes_.size(); ++port) {
      const Range part = slice(input_bytes_[port], step);
      if (used + part.size() > tiling_.buffer_bytes) {
        io_.core.barrier(Pipe::mte2);
        used = 0;
      }
      load_tile(io_, slots_.inputs[port] + part.begin, buffer(slot) + used, Box(part.size()));
      used += round_up(part.size(), isa::block_bytes);
    }
  }

  void work(std::int64_t /*step*/, int /*slot*/) override {}

  void store(std::int64_t step, int /*slot*/) override {
    const Range part = slice(tiling_.result_bytes, step);
    store_tile(io_, buffer(2), slots_.output + part.begin, Box(part.size()));
  }

 private:
  Range slice(std::int64_t bytes, std::int64_t step) const {
    const isa::BlockInfo& block = io_.core.block();
    return piece_of({0, bytes}, slice_bytes(bytes, block.count * tiling_.steps), 1,
                    block.index * tiling_.steps + step);
  }
  isa::LocalAddress buffer(int slot) const { return slot * tiling_.buffer_bytes; }

  ListedSlots slots_;
  StandInTiling tiling_;
  std::vector<std::int64_t> input_bytes_;
  TileCore io_;
};

OpShapes stand_in_shapes(const Op& op) {
  const auto& named = std::get<op::Named>(op);
  check_listed_inputs(named);
  if (!named.result) fail("a stand-in needs a result, as in \"result\": \"float16[8,64]\"");
  return {
      .inputs = named.inputs, .result = named.result->shape, .result_dtype = named.result->dtype};
}

Tiling tile_stand_in(const TilingRequest& request) {
  const auto& named = std::get<op::Named>(request.op);
  StandInTiling plan{.result_bytes = byte_size(named.result->shape, named.result->dtype),
                     .rules = move_rules(request.chip, 1, scalar_costs(request))};
  plan.buffer_bytes = static_cast<std::int32_t>(round_down(
      std::min<std::int64_t>(plan.rules.ub_end / 3, max_move_bytes), slice_granule_bytes));
  if (plan.buffer_bytes == 0) refuse_small_buffer(request);

  std::vector<std::int64_t> input_bytes;
  for (const Dims& shape : named.inputs) {
    input_bytes.push_back(
        byte_size(shape, input_dtype(request.op, request.dtype, input_bytes.size())));
  }
  const std::int64_t largest = std::max(plan.result_bytes, std::ranges::max(input_bytes));
  const std::int64_t share =
      round_up(elementwise_share(largest, 1, request.cores), slice_granule_bytes);
  plan.steps = ceil_div(share, plan.buffer_bytes);

  Tiling tiling{.blocks = ceil_div(largest, share), .strategy = "stand-in"};
  append_bytes(tiling.data, plan);
  for (const std::int64_t bytes : input_bytes) append_bytes(tiling.data, bytes);
  return tiling;
}

}  // namespace

std::vector<Operator> stand_in_operators() {
  const std::string name(stand_in_name);
  return {
      {.name = name,
       .parameters = {attribute_parameter("stands_for", std::string(),
                                          {.presence = Presence::optional})},
       .shapes = stand_in_shapes,
       .kernels = {{.name = name,
                    .tile = tile_stand_in,
                    .variants = {{.vector = [](isa::Core& core) { StandInStages(core).run(); }}},
                    .max_tiling_bytes = sizeof(StandInTiling) + max_list_bytes}},
       .writes_in_place = true,
       .computes = false}};
}

}  // namespace npusim::kernels
