// The Verilated units, behind the interfaces of their transaction-level twins.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "npu_model/core/move_engine.hpp"
#include "npu_model/core/transpose_unit.hpp"

namespace npusim::rtl {

// These throw when the unit cannot take the chip's parameters, or the build lacks Verilator.
// `scope` is that of its signals in a waveform. `stalls` is asked each cycle, for each of the three
// memory channels, whether to hold it up. The chip never does; it is for trying the handshakes.
std::unique_ptr<MoveEngine> make_dma_engine(const sc_core::sc_module_name& name,
                                            const MoveEngineSetup& setup, const std::string& scope,
                                            const std::function<bool()>& stalls = {});
std::unique_ptr<TransposeUnit> make_transpose_unit(const Environment& environment,
                                                   const std::string& scope);

}  // namespace npusim::rtl
