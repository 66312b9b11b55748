// Writes a waveform as a value change dump (IEEE 1364), with a GTKWave save file beside it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "traces/gtkwave_save.hpp"
#include "traces/time_sorter.hpp"
#include "traces/trace_output.hpp"
#include "traces/trace_sink.hpp"

namespace npusim {

// Times are picoseconds from the start of the file.
class VcdWriter {
 public:
  // It holds the signals whose Signal::inner has this value.
  VcdWriter(const std::string& path, bool inner);

  bool in_place() const { return output_.file().in_place(); }

  void change(SignalId signal, std::int64_t time_ps, std::span<const std::uint32_t> words);
  // A change that yields to any other at the same time, even an earlier call's.
  void initial_value(SignalId signal, std::int64_t time_ps, std::span<const std::uint32_t> words);

  void finish(const std::vector<Signal>& signals, std::int64_t end_ps);

 private:
  void write_declarations(const std::vector<Signal>& signals);
  // Returns the time in which the chip was at work.
  WaveformSpan write_changes(const std::vector<Signal>& signals, std::int64_t end_ps);

  TraceOutput output_;
  TimeSorter sorter_;
  bool inner_;
};

}  // namespace npusim
