// One of the chip's processes, on the chip's own agenda or else in SystemC. It keeps the
// simulation's count of those that are due. A thread that is about to run counts too, or a host's
// thread that ran first would find the chip idle.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "npu_model/coroutine.hpp"
#include "npu_model/environment.hpp"

namespace npusim {

class ChipProcess {
 public:
  // A method, whose body runs each time that it is woken. It must not throw.
  ChipProcess(const Environment& environment, std::function<void()> body);
  // A thread, whose body begins when it is first woken, and never returns.
  ChipProcess(const Environment& environment, std::function<void()> body, std::int64_t stack_bytes);
  ChipProcess(const ChipProcess&) = delete;
  ChipProcess& operator=(const ChipProcess&) = delete;

  bool is_due() const { return due_; }

  // An earlier call that is still pending wins. A time that has come means the next delta cycle.
  [[gnu::always_inline]] void wake_at(Cycles at) {
    clock_.require_reachable(at);
    agenda_ != nullptr ? agenda_->schedule(item_, at) : notify_at(at);
    count();
  }
  // The process also calls this as it starts to run.
  void clear() {
    agenda_ != nullptr ? agenda_->cancel(item_) : event_->cancel();
    if (std::exchange(due_, false)) --simulation_.wakes_due;
  }

  // These two are for threads. The first acts within the delta cycle.
  void wake_now() {
    agenda_ != nullptr ? agenda_->schedule_now(item_) : event_->notify();
    count();
  }
  void wait() {
    simulation_.wake_host_if_idle();
    agenda_ != nullptr ? coroutine_->suspend() : sc_core::wait();
    clear();
  }

 private:
  void spawn(const std::function<void()>& body, sc_core::sc_spawn_options& options);
  void notify_at(Cycles at);
  void count() {
    if (!std::exchange(due_, true)) ++simulation_.wakes_due;
  }

  const Clock& clock_;
  Simulation& simulation_;
  Agenda* agenda_;
  bool due_ = false;
  Agenda::Item item_;
  std::unique_ptr<Coroutine> coroutine_;
  std::unique_ptr<sc_core::sc_event> event_;
};

}  // namespace npusim
