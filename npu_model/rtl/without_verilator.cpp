#include "npu_model/rtl/units.hpp"

namespace npusim::rtl {
namespace {

[[noreturn]] void refuse() {
  fail(ErrorCode::not_supported,
       "this build has no RTL units; install Verilator 5 and configure with -DNPUSIM_RTL=ON");
}

}  // namespace

std::unique_ptr<MoveEngine> make_dma_engine(const sc_core::sc_module_name& /*name*/,
                                            const MoveEngineSetup& /*setup*/,
                                            const std::string& /*scope*/,
                                            const std::function<bool()>& /*stalls*/) {
  refuse();
}

std::unique_ptr<TransposeUnit> make_transpose_unit(const Environment& /*environment*/,
                                                   const std::string& /*scope*/) {
  refuse();
}

}  // namespace npusim::rtl
