// Where the host and the chip report what they do: slices on lanes, arrows, graphs and signals.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/units.hpp"

namespace npusim {

enum class LaneId : std::uint32_t {};
enum class SignalId : std::uint32_t {};

// A row of a timeline, such as {"Host", "calls"} or {"Vector core 3", "MTE2"}.
struct Lane {
  std::string group;
  std::string name;
  int order = 0;  // groups are shown by rising order, and their lanes as they were declared
};

// A wire of a waveform.
struct Signal {
  std::string scope;  // modules joined by dots, such as "chip.vector_core_3.mte2"
  std::string name;
  int bits = 1;
  std::string view_group;  // where the viewer shows it at first; empty for nowhere
  std::span<const std::string_view> value_names;  // static; for states, from value 0 up
  bool inner = false;  // goes to a second waveform, for the insides of RTL units
};

struct TraceArg {
  std::string_view key;
  std::variant<std::int64_t, std::string_view, DeviceAddress> value;
};

// A pipe's lane holds `busy` and `stall` slices, which never overlap. Spans may nest.
enum class SliceKind : std::uint8_t { span, busy, stall };

// It borrows its text, which a sink must copy to keep.
struct TraceSlice {
  LaneId lane{};
  Cycles start = 0;
  Cycles end = 0;
  std::string_view name;
  SliceKind kind = SliceKind::span;
  std::span<const TraceArg> args;
};

// A moment in a slice of the lane.
struct TracePoint {
  LaneId lane{};
  Cycles time = 0;
};

// Times are the device's cycles, and events may come in any order. A sink overrides what it wants;
// its functions must not throw, since they run inside the simulation.
class TraceSink {
 public:
  TraceSink() = default;
  virtual ~TraceSink() = default;
  TraceSink(const TraceSink&) = delete;
  TraceSink& operator=(const TraceSink&) = delete;

  // Declaring the same names again gives the same id.
  LaneId declare_lane(const Lane& lane);
  SignalId declare_signal(const Signal& signal);
  const std::vector<Lane>& lanes() const { return lanes_; }
  const std::vector<Signal>& signals() const { return signals_; }
  const Lane& lane(LaneId id) const { return lanes_[static_cast<std::size_t>(id)]; }

  // The host notes where it launched a task; when the task starts, the chip draws the arrow.
  void note_launch(std::uint32_t stream, std::uint64_t task, TracePoint from);
  std::optional<TracePoint> take_launch(std::uint32_t stream, std::uint64_t task);

  // Whether to report on the vector and cube cores with this index.
  virtual bool wants_core(std::int64_t /*index*/) const { return true; }
  // False when signals would be dropped, so that nobody need gather them.
  virtual bool wants_signals() const { return false; }

  virtual void slice(const TraceSlice& /*slice*/) {}
  virtual void arrow(std::string_view /*name*/, TracePoint /*from*/, TracePoint /*to*/) {}
  // The lane is a graph, which holds this value until its next sample.
  virtual void sample(LaneId /*lane*/, Cycles /*time*/, double /*value*/) {}

  // Signals start at 0. Of two changes in one cycle the later holds. The low word comes first.
  virtual void change_words(SignalId /*signal*/, Cycles /*time*/,
                            std::span<const std::uint32_t> /*words*/) {}
  void change(SignalId signal, Cycles time, std::uint64_t value);

 private:
  using Names = std::pair<std::string, std::string>;

  std::vector<Lane> lanes_;
  std::vector<Signal> signals_;
  std::map<Names, LaneId> lane_ids_;
  std::map<Names, SignalId> signal_ids_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, TracePoint> launches_;
};

}  // namespace npusim
