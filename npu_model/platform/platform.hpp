// The chip's top module: it builds and joins the control unit, the cores, L2 and HBM.
#pragma once

#include <memory>
#include <vector>

#include "npu_model/control/control_unit.hpp"
#include "npu_model/memory/hbm.hpp"
#include "npu_model/memory/l2_cache.hpp"

namespace npusim {

// Every call, the constructor and destructor too, needs the simulation's turn.
class Platform final : public sc_core::sc_module {
 public:
  Platform(const sc_core::sc_module_name& name, Environment& environment,
           const ProgramTable& programs);

  ControlUnit& control() { return control_; }
  L2Cache& l2() { return l2_; }

  void reset();
  void power_off();

 private:
  void add_cores(isa::CoreKind kind, std::int64_t count);

  Environment& environment_;
  SyncUnit sync_;
  Hbm hbm_;
  L2Cache l2_;
  ControlUnit control_;
  std::vector<std::unique_ptr<AiCore>> cores_;
};

}  // namespace npusim
