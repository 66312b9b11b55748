#include "npu_model/coroutine.hpp"

#include <systemc>
#include <utility>

namespace npusim {
namespace {

thread_local Coroutine* running_coroutine = nullptr;

}  // namespace

Coroutine::Coroutine(std::function<void()> body, std::int64_t stack_bytes)
    : body_(std::move(body)),
      package_(*sc_core::sc_get_curr_simcontext()->cor_pkg()),
      stack_(package_.create(
          stack_bytes, [](void* self) { static_cast<Coroutine*>(self)->body_(); }, this)) {
  stack_->stack_protect(true);
}

Coroutine::~Coroutine() { stack_->stack_protect(false); }

Coroutine* Coroutine::current() { return running_coroutine; }

void Coroutine::resume() {
  for (;;) {
    running_coroutine = this;
    package_.yield(stack_.get());
    running_coroutine = nullptr;
    if (errand_ == nullptr) return;
    (*std::exchange(errand_, nullptr))();
  }
}

void Coroutine::call_on_main_stack(const std::function<void()>& call) {
  errand_ = &call;
  suspend();
}

}  // namespace npusim
