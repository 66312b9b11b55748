// Builds a core's replaceable units, as transaction-level models or as RTL.
#pragma once

#include <memory>

#include "npu_model/core/move_engine.hpp"
#include "npu_model/core/transpose_unit.hpp"

namespace npusim {

// Call these while the core's module is being built.
std::unique_ptr<MoveEngine> make_move_engine(const CoreId& core, isa::Pipe pipe,
                                             const MoveEngineSetup& setup);
std::unique_ptr<TransposeUnit> make_transpose_unit(const CoreId& core, Environment& environment);

}  // namespace npusim
