// The npusim program with one more operator. Repeat lays copies of a tensor end to end, as in
//   {"op": "Repeat", "dtype": "float16", "input": [512, 768], "times": 4}
#include <algorithm>
#include <cstdint>

#include "kernels/lib/pipeline.hpp"
#include "kernels/lib/split.hpp"
#include "kernels/lib/tile_io.hpp"
#include "kernels/lib/tiling_data.hpp"
#include "kernels/operator.hpp"
#include "testbench/cli/command_line.hpp"
#include "testbench/reference/definition.hpp"

using namespace npusim;
using namespace npusim::kernels;

namespace {

constexpr int buffers = 2;

OpShapes repeat_shapes(const Op& op) {
  const auto& repeat = std::get<op::Named>(op);
  const auto times = repeat.attribute<std::int64_t>("times");
  if (times < 1) fail("times is {}, and must be at least 1", times);
  Dims result = repeat.input();
  result.insert(result.begin(), times);
  return {.inputs = {repeat.input()}, .result = result};
}

// What the host tells the device.
struct RepeatTiling {
  Split bytes;  // of the input
  MoveRules rules;
  std::int32_t spare = 0;
  std::int64_t times = 0;
};

Tiling tile_repeat(const TilingRequest& request) {
  const auto& repeat = std::get<op::Named>(request.op);
  const std::int64_t bytes = byte_size(repeat.input(), request.dtype);
  const MoveRules rules = move_rules(request.chip, 1, scalar_costs(request, 100));
  const std::int64_t tile_bytes = std::min<std::int64_t>(rules.ub_end / buffers, 16 * kib);
  if (tile_bytes < 2 * isa::block_bytes) refuse_small_buffer(request);
  // No tail is shorter than 32 bytes, which the older chips could not store beside another core's.
  const Split split{.size = bytes,
                    .tile = static_cast<std::int32_t>(round_down(tile_bytes, isa::block_bytes)),
                    .least_tail = isa::block_bytes};

  Tiling tiling{.blocks = std::min(request.cores, split.pieces()), .strategy = "load once"};
  append_bytes(tiling.data, RepeatTiling{.bytes = split,
                                         .rules = rules,
                                         .times = repeat.attribute<std::int64_t>("times")});
  return tiling;
}

// Loads each tile once, and stores it into every copy.
class RepeatStages final : public Stages {
 public:
  explicit RepeatStages(isa::Core& core)
      : input_(core.argument(0)),
        output_(core.argument(1)),
        tiling_(core.read<RepeatTiling>(core.argument(2))),
        io_{core, tiling_.rules},
        tiles_(share_of(tiling_.bytes.pieces(), core.block().index, core.block().count)) {}

  void run() {
    io_.core.scalar_work(tiling_.rules.scalar.setup_cycles);
    run_pipeline(io_.core, *this, tiles_.size(), buffers, std::nullopt);
  }

 private:
  void load(std::int64_t step, int slot) override {
    const Range piece = tiling_.bytes.piece(tiles_.begin + step);
    io_.core.scalar_work(tiling_.rules.scalar.tile_cycles);
    load_tile(io_, input_ + piece.begin, slot * tiling_.bytes.tile, Box(piece.size()));
  }

  void work(std::int64_t /*step*/, int /*slot*/) override {}

  void store(std::int64_t step, int slot) override {
    const Range piece = tiling_.bytes.piece(tiles_.begin + step);
    Box copies(piece.size());
    copies.add({.count = tiling_.times, .src = 0, .dst = tiling_.bytes.size});
    store_tile(io_, slot * tiling_.bytes.tile, output_ + piece.begin, copies);
  }

  DeviceAddress input_, output_;
  RepeatTiling tiling_;
  TileCore io_;
  Range tiles_;
};

// What every byte is checked against, so it calls nothing above.
reference::Definition define_repeat(const op::Named& repeat) {
  View view = dense_view(repeat.input());
  view.shape.insert(view.shape.begin(), repeat.attribute<std::int64_t>("times"));
  view.strides.insert(view.strides.begin(), 0);
  return reference::view_of(repeat.input(), view);
}

}  // namespace

int main(int argc, char** argv) {
  register_operator(
      {.name = "Repeat",
       .parameters = {input_parameter("input"), attribute_parameter("times", std::int64_t{0})},
       .shapes = repeat_shapes,
       .kernels = {{.name = "Repeat",
                    .tile = tile_repeat,
                    .variants = {{.vector = [](isa::Core& core) { RepeatStages(core).run(); }}},
                    .max_tiling_bytes = sizeof(RepeatTiling)}}});
  reference::register_reference("Repeat", define_repeat);
  return run_command_line(argc, argv);
}
