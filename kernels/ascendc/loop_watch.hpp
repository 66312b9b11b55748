// Tells a loop that cannot end from a long one: the first comes back to a state that it was in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace npusim::ascendc {

class LoopWatch {
 public:
  // What the kernel learns from outside its stack is part of its state.
  void note_read(std::uint32_t line, std::uint64_t value) { read_[line % read_.size()] = value; }
  void note_global_write() { changed_ = true; }
  // It may be waiting for another core, and so gets more time.
  void note_poll() { polls_ = true; }

  // To be called at even steps, with the stack holding all registers. Returns whether the kernel is
  // stuck. This is Brent's search for a cycle, which keeps one state. `patience` scales the wait.
  bool is_stuck(std::span<const std::byte> stack, double patience);

 private:
  using Reads = std::array<std::uint64_t, 32>;

  std::int64_t steps_ = 0;
  std::int64_t kept_at_ = 0;
  std::vector<std::byte> kept_stack_;
  Reads kept_reads_{};
  Reads read_{};
  bool changed_ = false;
  bool polls_ = false;
};

}  // namespace npusim::ascendc
