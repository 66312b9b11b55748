// Makes calls at given cycles; those of one cycle in the order in which they were given.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "npu_model/timed_module.hpp"

namespace npusim {

// Infinity stands for longer than anyone will simulate.
inline Cycles timeout_cycles(const Chip& chip, double timeout_us) {
  if (!(timeout_us > 0)) fail("timeout_us must be above 0, and is {}", timeout_us);
  return std::max<Cycles>(chip.cycles_in_ns(1000 * std::min(timeout_us, 1e9)), 1);
}

class Timer final : public TimedModule {
 public:
  Timer(const sc_core::sc_module_name& name, const Environment& environment)
      : TimedModule(name, environment) {}

  void call_at(Cycles at, std::function<void()> call) {
    calls_.emplace(at, std::move(call));
    wake_at(at);
  }
  void clear() {
    calls_.clear();
    cancel_wake();
  }

 private:
  void on_wake() override {
    while (!calls_.empty() && calls_.begin()->first <= now()) {
      calls_.extract(calls_.begin()).mapped()();
    }
    if (!calls_.empty()) wake_at(calls_.begin()->first);
  }

  std::multimap<Cycles, std::function<void()>> calls_;
};

}  // namespace npusim
