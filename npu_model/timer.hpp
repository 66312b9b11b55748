// Makes calls at given cycles; those of one cycle in the order in which they were given.
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "npu_model/timed_module.hpp"

namespace npusim {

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
