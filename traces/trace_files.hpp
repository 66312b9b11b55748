// The sink that writes a timeline, a waveform or both, in bounded memory.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "traces/trace_sink.hpp"

namespace npusim {

class ChromeWriter;
class VcdWriter;

struct TraceOptions {
  std::string timeline_path;        // Chrome trace JSON; empty for none
  std::string waveform_path;        // VCD; empty for none. Inner signals go to NAME.rtl.vcd
  std::vector<std::int64_t> cores;  // empty for all
  // The part of each case to keep, counted from its start.
  double from_us = 0;
  double to_us = std::numeric_limits<double>::infinity();
};

// The files appear at `close`, which also reports any failure to write.
class TraceFiles : public TraceSink {
 public:
  explicit TraceFiles(TraceOptions options);
  ~TraceFiles() override;

  // Call it before any event, and again whenever the device's clock restarts. Cases lie one after
  // another, each starting at a whole microsecond.
  void begin_case(std::string_view name, double clock_mhz);
  void close();

  bool wants_core(std::int64_t index) const override;
  bool wants_signals() const override { return waveform_ != nullptr; }
  void slice(const TraceSlice& slice) override;
  void arrow(std::string_view name, TracePoint from, TracePoint to) override;
  void sample(LaneId lane, Cycles time, double value) override;
  void change_words(SignalId signal, Cycles time, std::span<const std::uint32_t> words) override;

 private:
  struct EarlyValue {
    Cycles time = 0;
    std::vector<std::uint32_t> words;
  };
  struct Case {
    std::string name;
    double clock_mhz = 1;
    std::int64_t start_ps = 0;
    // The window is [from, to), and `end` the latest time seen.
    Cycles from = 0;
    Cycles to = 0;
    Cycles end = 0;
    // Each signal's last value before the window, with which the window opens.
    std::map<SignalId, EarlyValue> early_values;
    std::vector<bool> changed;
  };

  bool in_window(Cycles time) const { return time >= case_.from && time < case_.to; }
  std::int64_t to_ps(Cycles time) const;
  VcdWriter& waveform_of(SignalId signal);
  void end_case();

  TraceOptions options_;
  std::unique_ptr<ChromeWriter> timeline_;
  std::unique_ptr<VcdWriter> waveform_;
  std::unique_ptr<VcdWriter> inner_waveform_;
  Case case_;
  std::int64_t cases_ = 0;
  std::int64_t end_ps_ = 0;
  LaneId case_lane_;
  SignalId case_signal_;
};

}  // namespace npusim
