#include "npu_model/tracing/memory_tracer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "npu_model/tracing/layout.hpp"

namespace npusim {
namespace {

// About one trip to HBM: shorter bins would only show how chunks are cut.
constexpr double bin_ns = 250;

}  // namespace

MemoryTracer::MemoryTracer(TraceSink& sink, const Chip& chip)
    : sink_(sink),
      clock_mhz_(chip.clock_mhz),
      bin_cycles_(std::max<Cycles>(chip.cycles_in_ns(bin_ns), 1)),
      reads_(sink, wire_signal("chip.bus", wire::reads, 16, "Memory")),
      writes_(sink, wire_signal("chip.bus", wire::writes, 16, "Memory")) {
  for (std::size_t i = 0; i < graph::all.size(); ++i) {
    const Meaning& meaning = graph::all[i];
    lanes_[i] = sink.declare_lane(
        {"Memory", fmt::format("{} ({})", meaning.name, meaning.unit), lane_order::memory});
    signals_[i] =
        sink.declare_signal({"chip.bus", fmt::format("{}_gb_per_s", meaning.name), 32, "Memory"});
  }
}

void MemoryTracer::add(const MemoryEvent& event) {
  LevelSignal& in_flight = event.write ? writes_ : reads_;
  in_flight.add(event.start, 1);
  in_flight.add(event.end, -1);
  in_flight.settle(event.horizon);

  const Cycles past = std::min(event.horizon, event.start);
  while (!bins_.empty() && first_bin_start_ + bin_cycles_ <= past) {
    draw(bin_cycles_, bins_.front());
    bins_.pop_front();
  }
  if (bins_.empty() && past > first_bin_start_) draw(past - first_bin_start_, {});

  // The bytes are spread evenly over the chunk's time in flight.
  const auto l2_bytes = static_cast<double>(event.l2_bytes);
  const Bytes bytes{event.write ? 0 : l2_bytes, event.write ? l2_bytes : 0,
                    static_cast<double>(event.hbm_read_bytes),
                    static_cast<double>(event.hbm_write_bytes)};
  const Cycles start = std::max<Cycles>(event.start - first_bin_start_, 0);
  const Cycles end = std::max(event.end - first_bin_start_, start + 1);
  bins_.resize(std::max<std::size_t>(bins_.size(), ceil_div(end, bin_cycles_)));
  for (Cycles from = start; from < end;) {
    const Cycles to = std::min(end, round_up(from + 1, bin_cycles_));
    Bytes& bin = bins_[from / bin_cycles_];
    for (std::size_t i = 0; i < bin.size(); ++i) bin[i] += bytes[i] * (to - from) / (end - start);
    from = to;
  }
  traffic_end_ = std::max(traffic_end_, first_bin_start_ + end);
}

void MemoryTracer::flush() {
  reads_.settle_all();
  writes_.settle_all();
  if (bins_.empty()) return;
  for (const Bytes& bin : bins_) draw(std::min(bin_cycles_, traffic_end_ - first_bin_start_), bin);
  bins_.clear();
  draw(0, {});
}

void MemoryTracer::draw(Cycles cycles, const Bytes& bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const double gb_per_s = cycles == 0 ? 0 : bytes[i] * clock_mhz_ / 1000 / cycles;
    sink_.sample(lanes_[i], first_bin_start_, gb_per_s);
    sink_.change(signals_[i], first_bin_start_, std::llround(gb_per_s));
  }
  first_bin_start_ += cycles;
}

}  // namespace npusim
