#include "npu_model/core/units.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "npu_model/core/chunked_move_engine.hpp"
#include "npu_model/core/transpose_unit.hpp"
#include "npu_model/rtl/blocks.hpp"

namespace npusim {
namespace {

bool uses_rtl(const CoreId& core, const Environment& environment) {
  const auto& chosen = environment.options.rtl_cores;
  if (core.kind != isa::CoreKind::vector || chosen.empty()) return false;
  // One choice may serve chips of several sizes, so it need only meet this one.
  const std::int64_t cores = environment.chip.vector_cores;
  if (std::ranges::none_of(chosen, [&](std::int64_t i) { return i >= 0 && i < cores; })) {
    fail("{} has vector cores 0 to {}, and none of them was chosen for RTL", environment.chip.name,
         cores - 1);
  }
  return std::ranges::find(chosen, core.index) != chosen.end();
}

std::string signal_scope(const CoreId& core, std::string_view block) {
  return fmt::format("chip.vector_core_{}.{}_rtl", core.index, block);
}

}  // namespace

std::unique_ptr<MoveEngine> make_move_engine(const CoreId& core, isa::Pipe pipe,
                                             const MoveEngineSetup& setup) {
  const std::string name = to_lower(isa::pipe_name(pipe));
  if (!uses_rtl(core, setup.environment)) {
    return std::make_unique<ChunkedMoveEngine>(name.c_str(), setup);
  }
  return rtl::make_dma_engine(
      name.c_str(), setup, {.stores = pipe == isa::Pipe::mte3, .scope = signal_scope(core, name)});
}

std::unique_ptr<TransposeUnit> make_transpose_unit(const CoreId& core, Environment& environment) {
  if (!uses_rtl(core, environment)) return std::make_unique<BankedTransposeUnit>(environment.chip);
  return rtl::make_transpose_unit(environment, signal_scope(core, "transpose"));
}

}  // namespace npusim
