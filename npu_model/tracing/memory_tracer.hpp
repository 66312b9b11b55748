// Turns memory traffic into bandwidth graphs and bus signals.
#pragma once

#include <array>
#include <deque>

#include "npu_model/chip/chip.hpp"
#include "npu_model/counter_meanings.hpp"
#include "npu_model/observer.hpp"
#include "npu_model/tracing/level_signal.hpp"

namespace npusim {

class MemoryTracer {
 public:
  MemoryTracer(TraceSink& sink, const Chip& chip);

  void add(const MemoryEvent& event);
  // Draws all that is known, for when traffic has stopped.
  void flush();

 private:
  // In the order of graph::all.
  using Bytes = std::array<double, graph::all.size()>;

  void draw(Cycles cycles, const Bytes& bytes);

  TraceSink& sink_;
  double clock_mhz_;
  Cycles bin_cycles_;
  LevelSignal reads_;
  LevelSignal writes_;
  std::array<LaneId, graph::all.size()> lanes_{};
  std::array<SignalId, graph::all.size()> signals_{};

  std::deque<Bytes> bins_;
  Cycles first_bin_start_ = 0;
  Cycles traffic_end_ = 0;
};

}  // namespace npusim
