// Buffers that one pipe fills and another empties, in turn.
#pragma once

#include <algorithm>
#include <cstdint>

#include "npu_model/isa/core.hpp"

namespace npusim::kernels {

class Handshake {
 public:
  Handshake(isa::Core& core, isa::Pipe filler, isa::Pipe emptier, int buffers)
      : core_(core), filler_(filler), emptier_(emptier), buffers_(buffers) {}

  void begin_filling() {
    if (rounds_ >= buffers_) core_.wait_flag(emptier_, filler_, buffer_);
  }
  // Ends the filling, and begins the emptying.
  void pass_on() {
    core_.set_flag(filler_, emptier_, buffer_);
    core_.wait_flag(filler_, emptier_, buffer_);
  }
  void end_emptying() {
    core_.set_flag(emptier_, filler_, buffer_);
    ++rounds_;
    if (++buffer_ == buffers_) buffer_ = 0;
  }

  // Leaves no flag set.
  void close() {
    for (int buffer = 0; buffer < std::min<std::int64_t>(rounds_, buffers_); ++buffer) {
      core_.wait_flag(emptier_, filler_, buffer);
    }
  }

  int buffer() const { return buffer_; }

 private:
  isa::Core& core_;
  isa::Pipe filler_;
  isa::Pipe emptier_;
  int buffers_;
  int buffer_ = 0;
  std::int64_t rounds_ = 0;
};

}  // namespace npusim::kernels
