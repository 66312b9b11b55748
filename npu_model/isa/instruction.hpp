// Any instruction, as a value.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "npu_model/isa/control_instructions.hpp"
#include "npu_model/isa/cube_instructions.hpp"
#include "npu_model/isa/move_instructions.hpp"
#include "npu_model/isa/vector_instructions.hpp"

namespace npusim::isa {

using Instruction =
    std::variant<ScalarWork, ScalarMove, ScalarWrite, ScalarRead, ReadStatus, SetFlag, WaitFlag,
                 Barrier, SetAtomicAdd, Load, LoadNd, Store, Copy, CopyBlocks, Duplicate,
                 BlockBroadcast, Gather, TransposeTile, TransposeBlocks, Cast, Binary, BinaryScalar,
                 Iota, CrossCoreSet, CrossCoreWait, PollSlots, LoadMatrix, LoadFractals, Mmad,
                 StoreMatrix>;

// The pipe that runs it.
Pipe pipe_of(const Instruction& instruction);

// The name of its type, such as "Load".
std::string_view name_of(const Instruction& instruction);

// Its name and main operands, for reports and traces.
std::string describe(const Instruction& instruction);

}  // namespace npusim::isa
