#include "npu_model/simulation.hpp"

#include <exception>
#include <new>
#include <string_view>
#include <systemc>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

// SystemC's library wants this symbol even from programs with their own main.
[[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

#ifdef __SANITIZE_ADDRESS__
#include <dlfcn.h>
#include <pthread.h>

// SystemC tells AddressSanitizer that the main stack is empty, after which each exception leaves
// false reports behind. This passes the thread's real stack on instead.
extern "C" [[gnu::no_sanitize_address]] void __sanitizer_start_switch_fiber(void** saved,
                                                                            const void* bottom,
                                                                            std::size_t bytes) {
  using Switch = void (*)(void**, const void*, std::size_t);
  static const auto real = reinterpret_cast<Switch>(dlsym(RTLD_NEXT, __func__));
  thread_local void* own_bottom = nullptr;
  thread_local std::size_t own_bytes = 0;
  if (own_bottom == nullptr) {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &own_bottom, &own_bytes);
    pthread_attr_destroy(&attributes);
  }
  bottom == nullptr ? real(saved, own_bottom, own_bytes) : real(saved, bottom, bytes);
}
#endif

namespace npusim {
namespace {

std::recursive_mutex& turn_lock() {
  static std::recursive_mutex lock;
  return lock;
}

void make_current(sc_core::sc_simcontext* context) {
  sc_core::sc_curr_simcontext = context;
  sc_core::sc_default_global_context = context;
}

// Guarded by the turn.
std::exception_ptr passed_on;

void throw_what_was_passed_on() {
  try {
    if (passed_on) std::rethrow_exception(std::exchange(passed_on, nullptr));
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::bad_alloc, "the host ran out of memory");
  }
}

void log_report(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  const std::string text = fmt::format("SystemC: {}: {}", report.get_msg_type(), report.get_msg());
  if (report.get_severity() >= sc_core::SC_ERROR) throw Error(ErrorCode::internal, text);
  // Starting a simulation that has nothing to do yet is normal here.
  const bool routine =
      report.get_severity() == sc_core::SC_INFO ||
      std::string_view(report.get_msg_type()) == sc_core::SC_ID_NO_SC_START_ACTIVITY_;
  routine ? log_debug(text) : log_warning(text);
}

}  // namespace

Simulation::Turn::Turn(sc_core::sc_simcontext* context)
    : lock_(turn_lock()), previous_(sc_core::sc_curr_simcontext) {
  make_current(context);
}

Simulation::Turn::~Turn() { make_current(previous_); }

Simulation::Simulation() {
  const Turn turn(nullptr);
  sc_core::sc_report_handler::set_handler(log_report);
  context_ = sc_core::sc_get_curr_simcontext();  // makes a new one when there is none
}

Simulation::~Simulation() {
  const Turn turn(context_);
  delete context_;
}

void Simulation::run_until_paused() {
  sc_core::sc_start();
  throw_what_was_passed_on();
}

void Simulation::run_for(const sc_core::sc_time& time) {
  sc_core::sc_start(time);
  throw_what_was_passed_on();
}

void Simulation::pass_on_exception() noexcept {
  if (!passed_on) passed_on = std::current_exception();
  sc_core::sc_pause();
}

}  // namespace npusim
