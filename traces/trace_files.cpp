#include "traces/trace_files.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "traces/chrome_writer.hpp"
#include "traces/gtkwave_save.hpp"
#include "traces/vcd_writer.hpp"

namespace npusim {
namespace {

constexpr std::int64_t ps_per_us = 1'000'000;

Cycles to_cycles(double us, double clock_mhz) {
  constexpr double never = 1e18;
  return std::llround(std::min(us * clock_mhz, never));
}

}  // namespace

TraceFiles::TraceFiles(TraceOptions options)
    : options_(std::move(options)),
      case_lane_(declare_lane({"Cases", "case", -1})),
      case_signal_(declare_signal({"testbench", "case_number", 32, "Run"})) {
  if (!(options_.from_us >= 0 && options_.from_us < options_.to_us)) {
    fail("the trace window from {} us to {} us is empty", options_.from_us, options_.to_us);
  }
  if (!options_.timeline_path.empty()) {
    timeline_ = std::make_unique<ChromeWriter>(options_.timeline_path);
  }
  if (!options_.waveform_path.empty()) {
    waveform_ = std::make_unique<VcdWriter>(options_.waveform_path, /*inner=*/false);
    // Nothing can lie beside a pipe or a device.
    const std::string beside =
        waveform_->in_place() ? "/dev/null" : beside_waveform(options_.waveform_path, ".rtl.vcd");
    inner_waveform_ = std::make_unique<VcdWriter>(beside, /*inner=*/true);
    if (waveform_->in_place()) return;
    for (const std::string& path : waveform_side_files(options_.waveform_path)) {
      require_writable(path);
    }
  }
}

TraceFiles::~TraceFiles() = default;

void TraceFiles::begin_case(std::string_view name, double clock_mhz) {
  end_case();
  case_ = {.name = std::string(name),
           .clock_mhz = clock_mhz,
           .start_ps = cases_ == 0 ? 0 : round_up(end_ps_ + 1, ps_per_us),
           .from = to_cycles(options_.from_us, clock_mhz),
           .to = to_cycles(options_.to_us, clock_mhz)};
  change(case_signal_, 0, ++cases_);
}

void TraceFiles::end_case() {
  if (cases_ == 0) return;
  // One cycle more, so that the last values show.
  const Cycles end = std::min(case_.end + 1, case_.to);
  end_ps_ = to_ps(end);
  slice({case_lane_, 0, case_.end, case_.name});
  if (!waveform_ || end <= case_.from) return;
  for (const auto& [signal, early] : case_.early_values) {
    waveform_of(signal).initial_value(signal, to_ps(case_.from), early.words);
  }
  for (std::size_t i = 0; i < case_.changed.size(); ++i) {
    const auto signal = static_cast<SignalId>(i);
    if (case_.changed[i]) waveform_of(signal).change(signal, end_ps_, {});
  }
}

void TraceFiles::close() {
  end_case();
  if (timeline_) timeline_->finish(lanes());
  if (!waveform_) return;
  waveform_->finish(signals(), end_ps_);
  if (std::ranges::any_of(signals(), &Signal::inner)) inner_waveform_->finish(signals(), end_ps_);
  inner_waveform_.reset();
}

VcdWriter& TraceFiles::waveform_of(SignalId signal) {
  return signals()[static_cast<std::size_t>(signal)].inner ? *inner_waveform_ : *waveform_;
}

bool TraceFiles::wants_core(std::int64_t index) const {
  return options_.cores.empty() || std::ranges::count(options_.cores, index) > 0;
}

void TraceFiles::slice(const TraceSlice& slice) {
  case_.end = std::max(case_.end, slice.end);
  if (!timeline_) return;
  TraceSlice part = slice;
  part.start = std::max(slice.start, case_.from);
  part.end = std::min(slice.end, case_.to);
  if (part.start >= part.end && !in_window(slice.start)) return;
  timeline_->slice(part, to_ps(part.start), to_ps(part.end));
}

void TraceFiles::arrow(std::string_view name, TracePoint from, TracePoint to) {
  if (!timeline_ || !in_window(from.time) || !in_window(to.time)) return;
  timeline_->arrow(name, from.lane, to_ps(from.time), to.lane, to_ps(to.time));
}

void TraceFiles::sample(LaneId lane_id, Cycles time, double value) {
  case_.end = std::max(case_.end, time);
  if (!timeline_ || !in_window(time)) return;
  timeline_->sample(lane_id, lane(lane_id).name, to_ps(time), value);
}

void TraceFiles::change_words(SignalId signal, Cycles time, std::span<const std::uint32_t> words) {
  case_.end = std::max(case_.end, time);
  if (!waveform_ || time >= case_.to) return;
  case_.changed.resize(signals().size());
  case_.changed[static_cast<std::size_t>(signal)] = true;
  if (time >= case_.from) return waveform_of(signal).change(signal, to_ps(time), words);
  EarlyValue& early = case_.early_values[signal];
  if (time >= early.time) early = {time, {words.begin(), words.end()}};
}

std::int64_t TraceFiles::to_ps(Cycles time) const {
  return case_.start_ps + std::llround(static_cast<double>(time) * ps_per_us / case_.clock_mhz);
}

}  // namespace npusim
