#include "npu_model/own_simulation.hpp"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "npu_model/coroutine.hpp"

// SystemC's library wants this symbol even from programs with their own main.
[[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

#ifdef __SANITIZE_ADDRESS__
#include <dlfcn.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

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

using sc_core::sc_report_handler;

std::recursive_mutex& turn_lock() {
  static std::recursive_mutex lock;
  return lock;
}

std::string text_of(const sc_core::sc_report& report) {
  return fmt::format("SystemC: {}: {}", report.get_msg_type(), report.get_msg());
}

// SystemC's own handler prints to standard output, where results go.
void log_report(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  // Nothing else may be thrown, since SystemC reports whatever leaves a process and catches this.
  if (report.get_severity() >= sc_core::SC_ERROR) throw sc_core::sc_report(report);
  report.get_severity() == sc_core::SC_INFO ? log_debug(text_of(report))
                                            : log_warning(text_of(report));
}

// While it lives, SystemC acts on this context. A handler that the program has set stays.
class Turn {
 public:
  explicit Turn(sc_core::sc_simcontext* context) {
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context;
    if (handler_ == sc_report_handler::default_handler) sc_report_handler::set_handler(log_report);
  }
  ~Turn() {
    sc_report_handler::set_handler(handler_);
    sc_core::sc_curr_simcontext = current_;
    sc_core::sc_default_global_context = default_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::lock_guard<std::recursive_mutex> lock_{turn_lock()};
  sc_core::sc_simcontext* current_ = sc_core::sc_curr_simcontext;
  sc_core::sc_simcontext* default_ = sc_core::sc_default_global_context;
  sc_core::sc_report_handler_proc handler_ = sc_report_handler::get_handler();
};

// SystemC remembers every name, so it is always the same.
sc_core::sc_process_handle spawn_method(const std::function<void()>& work) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  return sc_core::sc_spawn(work, "npusim", &options);
}

// A method runs on the main stack, within the same delta cycle.
void call_from_method(const std::function<void()>& call) {
  sc_core::sc_event done;
  sc_core::sc_process_handle method = spawn_method([&] {
    call();
    done.notify();
  });
  try {
    sc_core::wait(done);
  } catch (const sc_core::sc_unwind_exception&) {
    method.kill();
    throw;
  }
  method.kill();
}

// All contexts share one record of the main stack, to which threads return. So a simulation must
// not start on a thread's stack.
void call_on_main_stack(const std::function<void()>& call, Coroutine* caller = nullptr) {
  std::exception_ptr thrown;
  const auto guarded = [&] {
    try {
      call();
    } catch (...) {
      thrown = std::current_exception();
    }
  };
  caller != nullptr ? caller->call_on_main_stack(guarded) : call_from_method(guarded);
  if (thrown) std::rethrow_exception(thrown);
}

void gather_processes(const std::vector<sc_core::sc_object*>& objects,
                      std::vector<sc_core::sc_process_handle>& processes) {
  for (sc_core::sc_object* object : objects) {
    gather_processes(object->get_child_objects(), processes);
    if (const sc_core::sc_process_handle process(object); process.valid()) {
      processes.push_back(process);
    }
  }
}

}  // namespace

OwnSimulation::OwnSimulation() {
  const Turn turn(nullptr);
  context_ = sc_core::sc_get_curr_simcontext();  // makes a new one when there is none
  spawn_method([] {});  // or SystemC warns that the first start had nothing to do
}

OwnSimulation::~OwnSimulation() {
  if (SC_VERSION_MAJOR >= 3 && !can_run_) return;  // a thread may be left, which it cannot delete
  const Turn turn(context_);
  delete context_;
}

void OwnSimulation::enter(const std::function<void()>& call) {
  const std::lock_guard lock(turn_lock());
  const auto in_turn = [&] {
    const Turn turn(context_);
    try {
      call();
    } catch (const sc_core::sc_report& report) {
      fail(ErrorCode::device_memory_error, "{}", text_of(report));
    }
  };
  if (sc_core::sc_curr_simcontext == context_) return in_turn();
  if (Coroutine* const caller = Coroutine::current()) return call_on_main_stack(in_turn, caller);
  if (!in_thread_process()) return in_turn();
  if (!sc_core::sc_is_unwinding()) return call_on_main_stack(in_turn);
  // A thread that is being killed cannot wait, and only destructors call from it.
  can_run_ = on_main_stack_ = false;
  in_turn();
}

void OwnSimulation::start(const std::function<void()>& run) {
  if (!can_run_) fail(ErrorCode::internal, "the simulation has ended; reset the device");
  can_run_ = false;
  run();
  if (sc_core::sc_get_status() == sc_core::SC_STOPPED) {
    fail(ErrorCode::device_memory_error, "the memory model called sc_stop");
  }
  can_run_ = true;
}

void OwnSimulation::run_delta_cycle() {
  start([] { sc_core::sc_start(sc_core::SC_ZERO_TIME); });
  throw_what_was_passed_on();
}

void OwnSimulation::pass_time(const Clock& clock, Cycles until) {
  const sc_core::sc_time end = sc_core::sc_time_stamp() + clock.time_until(until);
  do {  // a memory model may pause it early
    start([&] { sc_core::sc_start(end - sc_core::sc_time_stamp()); });
  } while (sc_core::sc_time_stamp() < end && !has_exception());
}

void OwnSimulation::wait_until_woken() {
  host_waits_ = true;
  start([this] { run_until_paused(); });
  host_waits_ = false;
}

void OwnSimulation::wake_host() {
  if (host_waits_) interrupt_host();
}

// Asking also drops cancelled events from SystemC's queue. The order of events in one cycle depends
// on what else the queue holds.
void OwnSimulation::settle() {
  while (can_run_ && sc_core::sc_pending_activity_at_current_time()) run_delta_cycle();
  sc_core::sc_pending_activity_at_future_time();
}

void OwnSimulation::end_threads() const {
  if (on_main_stack_) end_threads_before_deletion();
}

void end_threads_before_deletion() {
  if (!sc_core::sc_is_running()) return;
  std::vector<sc_core::sc_process_handle> processes;
  gather_processes(sc_core::sc_get_top_level_objects(), processes);
  const auto method = std::ranges::find(processes, sc_core::SC_METHOD_PROC_,
                                        &sc_core::sc_process_handle::proc_kind);
  if (method == processes.end()) return;
  // In 2.3.4 only a process can kill, and after an error none can run. So this poses as one.
  auto& running =
      const_cast<sc_core::sc_curr_proc_info&>(*sc_core::sc_curr_simcontext->get_curr_proc_info());
  const sc_core::sc_curr_proc_info before = running;
  running.process_handle = dynamic_cast<sc_core::sc_process_b*>(method->get_process_object());
  running.kind = sc_core::SC_METHOD_PROC_;
  for (sc_core::sc_process_handle& process : processes) {
    if (process.proc_kind() == sc_core::SC_METHOD_PROC_) continue;
    if (SC_VERSION_MAJOR < 3 && !process.dynamic()) continue;
    process.kill();
#ifdef __SANITIZE_ADDRESS__
    // A thread that ends does not say that the main stack is back.
    void* saved = nullptr;
    __sanitizer_start_switch_fiber(&saved, nullptr, 0);
    __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
#endif
  }
  running = before;
}

}  // namespace npusim
