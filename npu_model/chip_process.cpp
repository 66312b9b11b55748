#include "npu_model/chip_process.hpp"

#include <sysc/kernel/sc_dynamic_processes.h>

namespace npusim {

ChipProcess::ChipProcess(const Environment& environment, std::function<void()> body)
    : clock_(environment.clock),
      simulation_(environment.simulation),
      agenda_(simulation_.agenda()) {
  if (agenda_ != nullptr) {
    item_.run = std::move(body);
    return;
  }
  sc_core::sc_spawn_options options;
  options.spawn_method();
  spawn(body, options);
}

ChipProcess::ChipProcess(const Environment& environment, std::function<void()> body,
                         std::int64_t stack_bytes)
    : clock_(environment.clock),
      simulation_(environment.simulation),
      agenda_(simulation_.agenda()) {
  if (agenda_ == nullptr) {
    sc_core::sc_spawn_options options;
    options.set_stack_size(static_cast<int>(stack_bytes));
    spawn(body, options);
    return;
  }
  item_.is_thread = true;
  item_.run = [this] { coroutine_->resume(); };
  // There are no coroutines before elaboration has ended, so a method makes it then.
  sc_core::sc_spawn_options once;
  once.spawn_method();
  sc_core::sc_spawn([this, body = std::move(body),
                     stack_bytes] { coroutine_ = std::make_unique<Coroutine>(body, stack_bytes); },
                    sc_core::sc_gen_unique_name("stack"), &once);
}

void ChipProcess::spawn(const std::function<void()>& body, sc_core::sc_spawn_options& options) {
  event_ = std::make_unique<sc_core::sc_event>();
  options.set_sensitivity(event_.get());
  options.dont_initialize();
  sc_core::sc_spawn(body, sc_core::sc_gen_unique_name("process"), &options);
}

void ChipProcess::notify_at(Cycles at) { event_->notify(clock_.time_until(at)); }

}  // namespace npusim
