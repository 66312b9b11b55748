// The Verilated blocks, behind the interfaces of their transaction-level twins.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "npu_model/core/move_engine.hpp"
#include "npu_model/core/transpose_unit.hpp"

namespace npusim::rtl {

struct DmaWiring {
  bool stores = false;
  std::string scope;  // of its signals in a waveform
  // Asked each cycle, for each of the engine's three memory channels, whether to hold it up. The
  // chip never does; this is for trying a design's handshakes.
  std::function<bool()> stalls;
};

// These throw when the block cannot take the chip's parameters, or the build lacks Verilator.
std::unique_ptr<MoveEngine> make_dma_engine(const sc_core::sc_module_name& name,
                                            const MoveEngineSetup& setup, const DmaWiring& wiring);
std::unique_ptr<TransposeUnit> make_transpose_unit(const Environment& environment,
                                                   const std::string& scope);

}  // namespace npusim::rtl
