// A signal that counts things whose comings and goings are told out of order.
#pragma once

#include <cstdint>
#include <map>

#include "traces/trace_sink.hpp"

namespace npusim {

class LevelSignal {
 public:
  LevelSignal(TraceSink& sink, const Signal& signal)
      : sink_(&sink), signal_(sink.declare_signal(signal)) {}

  void add(Cycles at, std::int64_t step) {
    if (sink_->wants_signals()) steps_[at] += step;
  }

  // No later call will add a step before `time`.
  void settle(Cycles time) {
    while (!steps_.empty() && steps_.begin()->first <= time) {
      const auto step = steps_.extract(steps_.begin());
      level_ += step.mapped();
      sink_->change(signal_, step.key(), level_);
    }
  }

  void settle_all() {
    if (!steps_.empty()) settle(steps_.rbegin()->first);
  }

 private:
  TraceSink* sink_;
  SignalId signal_;
  std::int64_t level_ = 0;
  std::map<Cycles, std::int64_t> steps_;
};

}  // namespace npusim
