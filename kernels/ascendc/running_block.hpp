// The border between a kernel's compiled code and npusim. No exception crosses it: the device stops
// a kernel by a jump, which leaves its destructors unrun.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <exception>
#include <functional>

#include "kernels/ascendc/block.hpp"
#include "kernels/ascendc/pointer_window.hpp"

namespace npusim::ascendc {

inline constexpr double default_timeout_s = 3;
// A block whose own code has taken this much of the scalar unit's time is taken to be endless.
void set_timeout(double seconds);

// Runs `kernel`, which calls compiled code, as the core's block. `prepare` comes first.
void run_block(isa::Core& core, const std::function<void(Block&)>& prepare,
               const std::function<void()>& kernel);

// From now on, a crash of compiled code in this thread says what it means.
void explain_crashes();

class RunningBlock {
 public:
  explicit RunningBlock(isa::Core& core) : block(core) {}

  // Null in host code, and while npusim's own code runs.
  [[gnu::tls_model("initial-exec")]] static inline thread_local RunningBlock* present = nullptr;

  void run(const std::function<void()>& kernel);

  // Does the work of a call that returns to `caller`.
  template <class Work>
  static auto serve(const void* caller, Charge charge, const Work& work) noexcept {
    RunningBlock& self = enter();
    try {
      self.begin_call(caller, charge);
      const Resumption resumption{self};
      return work(self.block);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    self.leave();
  }

  // For each basic block of compiled code. Returns whether `take_stock` is due.
  bool count_basic_block(const void* place) {
    recent_[--countdown_ % recent_.size()] = place;
    return countdown_ == 0;
  }
  void take_stock(const void* caller) noexcept;
  bool is_on_stack(std::uint64_t address) const { return stack_top_ - address <= stack_bytes; }
  // For a load or a store elsewhere.
  void before_access(const void* caller, std::uint64_t address, std::size_t bytes,
                     bool writes) noexcept;

  // From the handler of a signal.
  [[noreturn]] void crash(int signal, std::uint64_t address);

  Block block;

 private:
  static constexpr std::uint64_t stack_bytes = 256 * kib;  // the coroutine has more, for npusim
  static constexpr std::int64_t basic_blocks_per_step = 256;

  struct Resumption {
    RunningBlock& self;
    ~Resumption() { self.resume(); }
  };

  static RunningBlock& enter() noexcept;
  void resume() noexcept;
  [[noreturn]] void leave() noexcept;
  void begin_call(const void* caller, Charge charge);
  void watch_for_endless_loop(std::uint64_t stack_end);
  [[noreturn]] void refuse_stack() const;
  [[noreturn]] void refuse_crash();

  PointerAccesses pointers_{block};
  std::uint64_t stack_top_ = 0;
  std::int64_t countdown_ = 0;
  std::int64_t counted_from_ = 0;
  std::array<const void*, 4> recent_{};  // basic blocks, by the countdown
  std::int64_t left_in_step_ = basic_blocks_per_step;
  sigjmp_buf exit_{};
  std::exception_ptr failure_;
  int signal_ = 0;
  std::uint64_t crash_address_ = 0;
  std::array<std::uintptr_t, 16> crash_frames_{};
};

}  // namespace npusim::ascendc

// The body of a function of calls.h, in which `block` is the one that called it.
#define NPUSIM_SERVE(charge, ...)                                         \
  return RunningBlock::serve(__builtin_return_address(0), Charge::charge, \
                             [&]([[maybe_unused]] Block& block) { __VA_ARGS__; })
