#include "npu_model/core/units.hpp"

#include "base/text.hpp"
#include "npu_model/core/banked_transpose_unit.hpp"
#include "npu_model/core/chunked_move_engine.hpp"

namespace npusim {

std::unique_ptr<MoveEngine> make_move_engine(const CoreId& /*core*/, isa::Pipe pipe,
                                             const MoveEngineSetup& setup) {
  return std::make_unique<ChunkedMoveEngine>(to_lower(isa::pipe_name(pipe)).c_str(), setup);
}

std::unique_ptr<TransposeUnit> make_transpose_unit(const CoreId& /*core*/,
                                                   Environment& environment) {
  return std::make_unique<BankedTransposeUnit>(environment.chip);
}

}  // namespace npusim
