// The SystemC simulation that a chip lives in, and how its host lets time pass there.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>

#include "npu_model/clock.hpp"

namespace npusim {

// Whether the caller is an SC_THREAD, and so may wait.
bool in_thread_process();

class Simulation {
 public:
  Simulation() = default;
  virtual ~Simulation() = default;
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // What runs the chip's processes; null where SystemC does.
  virtual Agenda* agenda() { return nullptr; }

  // Within `call`, SystemC's functions act on this simulation. The next three need that.
  virtual void enter(const std::function<void()>& call) = 0;

  // These throw what a process passed on, with ErrorCode::bad_alloc if the host ran out of memory;
  // the chip then needs a reset.
  void run_until(const Clock& clock, Cycles cycle);
  void run_until_woken();
  // Lets kernels and firmware that were stopped unwind.
  virtual void settle() = 0;

  // Ends `run_until_woken` with this delta cycle.
  virtual void wake_host() = 0;
  void wake_host_if_idle() {
    if (wakes_due == 0) wake_host();
  }
  // For the last handler of every process, since SystemC cannot start again once an exception has
  // gone through it.
  void pass_on_exception() noexcept;

  // The chip's modules that are due to wake. Others' timers may run for ever, so it is this count,
  // and not SystemC's queue, that tells when nothing more can happen.
  std::int64_t wakes_due = 0;
  std::uint64_t wakes_done = 0;

 protected:
  bool has_exception() const { return passed_on_ != nullptr; }
  void throw_what_was_passed_on();

 private:
  virtual void pass_time(const Clock& clock, Cycles until) = 0;
  virtual void wait_until_woken() = 0;
  virtual void interrupt_host() noexcept = 0;

  std::exception_ptr passed_on_;
};

}  // namespace npusim
