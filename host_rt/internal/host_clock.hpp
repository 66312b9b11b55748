// The host's share of simulated time, and its lane on the timeline.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "npu_model/device.hpp"
#include "traces/trace_sink.hpp"

namespace npusim::host {

class HostClock {
 public:
  explicit HostClock(Device& device) : device_(device) {}

  void attach(TraceSink* sink) {
    device_.attach(sink);
    sink_ = sink;
    if (sink_ != nullptr) lane_ = sink_->declare_lane({"Host", "calls"});
  }

  // The device runs on while the host works.
  void spend(double us) {
    const Cycles cycles = device_.chip().cycles_in_ns(us * 1000);
    busy += cycles;
    device_.advance(cycles);
  }

  Cycles busy = 0;  // all that it has spent; waits for the device are no part of it

  // Starts the arrow that ends where the task does.
  void note_launch(std::uint32_t stream, std::uint64_t task, Cycles time) {
    if (sink_ != nullptr) sink_->note_launch(stream, task, {lane_, time});
  }

  // A slice for as long as it lives, so that a call that throws is on the timeline too.
  class Call {
   public:
    Call(HostClock& clock, std::string_view verb, std::string_view subject = {})
        : clock_(clock), start_(clock.device_.now()) {
      if (clock_.sink_ == nullptr) return;
      name_ = verb;
      if (!subject.empty()) name_.append(" ").append(subject);
    }
    ~Call() {
      if (clock_.sink_ != nullptr) clock_.sink_->slice({clock_.lane_, start_, end(), name_});
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    Cycles start() const { return start_; }

   private:
    Cycles end() const { return clock_.device_.now(); }

    HostClock& clock_;
    Cycles start_;
    std::string name_;
  };

 private:
  Device& device_;
  TraceSink* sink_ = nullptr;
  LaneId lane_{};
};

}  // namespace npusim::host
