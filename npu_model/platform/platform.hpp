// The chip's insides: it builds and joins the control unit, the cores, L2 and the memory behind it.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "npu_model/control/control_unit.hpp"
#include "npu_model/memory/l2_cache.hpp"

namespace npusim {

// The constructor, the destructor and `reset` must have entered the simulation.
class Platform final : public sc_core::sc_module {
 public:
  // Without a socket it has one of its own.
  Platform(const sc_core::sc_module_name& name, Environment& environment,
           const ProgramTable& programs, MemorySocket* socket);

  ControlUnit& control() { return control_; }
  L2Cache& l2() { return l2_; }
  const OutsideMemory& outside_memory() const { return outside_; }

  void reset();
  // Without waiting for kernels to unwind, and without turning the clock back.
  void abandon_work();

 private:
  void add_cores(isa::CoreKind kind, std::int64_t count);
  void start_of_simulation() override;

  Environment& environment_;
  SyncUnit sync_;
  L2Cache l2_;
  ControlUnit control_;
  std::deque<MappedPages> buffers_;  // of each kind of core
  std::vector<std::unique_ptr<AiCore>> cores_;
  std::unique_ptr<MemorySocket> own_socket_;
  MemorySocket& socket_;
  OutsideMemory outside_;
  std::shared_ptr<void> memory_model_;
};

}  // namespace npusim
