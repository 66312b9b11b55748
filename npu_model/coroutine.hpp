// A function with a stack of its own, which runs from each `resume` to its next `suspend`. The
// switches are SystemC's, so a simulation must have been elaborated, and be the current one.
#pragma once

#include <sysc/kernel/sc_cor.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace npusim {

class Coroutine {
 public:
  // `body` must neither return nor throw.
  Coroutine(std::function<void()> body, std::int64_t stack_bytes);
  ~Coroutine();
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;

  // From the main stack only.
  void resume();
  void suspend() { package_.yield(package_.get_main()); }

  // The caller's, or null.
  static Coroutine* current();
  // `call` must not throw.
  void call_on_main_stack(const std::function<void()>& call);

 private:
  std::function<void()> body_;
  sc_core::sc_cor_pkg& package_;
  std::unique_ptr<sc_core::sc_cor> stack_;
  const std::function<void()>* errand_ = nullptr;
};

}  // namespace npusim
