#include "npu_model/simulation.hpp"

#include <new>
#include <utility>

#include "base/error.hpp"

namespace npusim {

bool in_thread_process() {
  // Asking SystemC would make a context where there is none.
  if (sc_core::sc_curr_simcontext == nullptr || sc_core::sc_get_status() != sc_core::SC_RUNNING) {
    return false;
  }
  const sc_core::sc_process_handle process = sc_core::sc_get_current_process_handle();
  return process.valid() && process.proc_kind() != sc_core::SC_METHOD_PROC_;
}

void Simulation::run_until(const Clock& clock, Cycles cycle) {
  pass_time(clock, cycle);
  throw_what_was_passed_on();
}

void Simulation::run_until_woken() {
  wait_until_woken();
  throw_what_was_passed_on();
}

void Simulation::pass_on_exception() noexcept {
  if (!passed_on_) passed_on_ = std::current_exception();
  interrupt_host();
}

void Simulation::throw_what_was_passed_on() {
  try {
    if (passed_on_) std::rethrow_exception(std::exchange(passed_on_, nullptr));
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::bad_alloc, "the host ran out of memory");
  }
}

}  // namespace npusim
