// A Verilated model that is clocked by hand, one cycle at a time, and only when its owner wishes.
#pragma once

#include <verilated.h>

#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "npu_model/isa/pipes.hpp"
#include "npu_model/rtl/stops.hpp"
#include "npu_model/rtl/waveform.hpp"

namespace npusim::rtl {

// A unit that is busy for this long without a handshake hangs. No legal setting comes near it.
inline constexpr Cycles watchdog_cycles = 1 << 20;

template <class Model>
class ClockedModel {
 public:
  ClockedModel(const Environment& environment, const std::string& scope)
      : model_(without_threads(context_)), waveform_(environment, context_, scope) {}
  // A model's destructor looks for its context in a thread-local variable.
  ~ClockedModel() { Verilated::threadContextp(&context_); }
  ClockedModel(const ClockedModel&) = delete;
  ClockedModel& operator=(const ClockedModel&) = delete;

  Model& ports() { return model_; }

  // Lets the outputs follow the inputs. Each `end_cycle` needs one before it.
  void settle() {
    model_.clk = 0;
    model_.eval();
  }
  // Shows the cycle in the waveform, and raises the clock.
  void end_cycle(Cycles cycle) {
    waveform_.sample(cycle);
    rise();
    fail_if_stopped();
  }

  void reset() {
    model_.reset = 1;
    settle();
    rise();
    model_.reset = 0;
    // A check that knows of no reset may fire again, on what an abandoned task left.
    if (std::exchange(was_reset_, true)) take_stop();
    fail_if_stopped();
  }

 private:
  static VerilatedContext* without_threads(VerilatedContext& context) {
    context.threads(1);
    return &context;
  }
  static void fail_if_stopped() {
    if (const auto place = take_stop()) fail("the RTL stopped itself at {}", *place);
  }
  void rise() {
    model_.clk = 1;
    model_.eval();
  }

  VerilatedContext context_;
  Model model_;
  Waveform waveform_;
  bool was_reset_ = false;
};

// Byte i of the result is bits 8i + 7 to 8i of the port.
template <std::size_t Words>
std::span<std::byte> bytes_of(VlWide<Words>& port) {
  static_assert(std::endian::native == std::endian::little);
  return std::as_writable_bytes(std::span(port.data(), Words));
}

// The data block with this number. RTL under development may ask for any.
inline std::span<std::byte> block_of(std::span<std::byte> buffer, std::int64_t block) {
  if ((block + 1) * isa::block_bytes > std::ssize(buffer)) {
    fail("the RTL reached for block {}, past the end of the buffer", block);
  }
  return buffer.subspan(block * isa::block_bytes, isa::block_bytes);
}

}  // namespace npusim::rtl
