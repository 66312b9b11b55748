// What all modules of one chip share.
#pragma once

#include "npu_model/chip/chip.hpp"
#include "npu_model/clock.hpp"
#include "npu_model/device.hpp"
#include "npu_model/observer.hpp"
#include "npu_model/simulation.hpp"

namespace npusim {

class MemoryMap;

struct Environment {
  Chip chip;
  DeviceOptions options;
  MemoryMap& memory;
  Simulation& simulation;
  Clock clock{chip.clock_mhz, simulation.agenda()};
  std::vector<ChipObserver*> observers;
  TraceSink* sink = nullptr;
  bool code_stays_warm = false;
  std::int64_t attachments = 0;  // tells a sink from an earlier one at the same address

  template <class... Parameters, class... Arguments>
  [[gnu::always_inline]] void tell(void (ChipObserver::*event)(Parameters...),
                                   const Arguments&... arguments) const {
    if (observers.empty()) [[likely]]
      return;
    for (ChipObserver* observer : observers) (observer->*event)(arguments...);
  }
};

}  // namespace npusim
