#include "npu_model/own_simulation.hpp"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <mutex>
#include <string_view>
#include <vector>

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

using sc_core::sc_report_handler;

std::recursive_mutex& turn_lock() {
  static std::recursive_mutex lock;
  return lock;
}

// SystemC's own handler prints to standard output, where results go.
void log_report(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  const std::string text = fmt::format("SystemC: {}: {}", report.get_msg_type(), report.get_msg());
  if (report.get_severity() >= sc_core::SC_ERROR) throw Error(ErrorCode::internal, text);
  report.get_severity() == sc_core::SC_INFO ? log_debug(text) : log_warning(text);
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

sc_core::sc_process_handle spawn_method(const std::function<void()>& work) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  return sc_core::sc_spawn(work, sc_core::sc_gen_unique_name("npusim"), &options);
}

// All contexts share one record of the main stack, to which threads return. So a simulation must
// not start on a thread's stack; a method runs on the main one, within the same delta cycle.
void call_on_main_stack(const std::function<void()>& call) {
  sc_core::sc_event done;
  std::exception_ptr thrown;
  sc_core::sc_process_handle method = spawn_method([&] {
    try {
      call();
    } catch (...) {
      thrown = std::current_exception();
    }
    done.notify();
  });
  sc_core::wait(done);
  method.kill();
  if (thrown) std::rethrow_exception(thrown);
}

void gather_threads(const std::vector<sc_core::sc_object*>& objects,
                    std::vector<sc_core::sc_process_handle>& threads) {
  for (sc_core::sc_object* object : objects) {
    gather_threads(object->get_child_objects(), threads);
    const sc_core::sc_process_handle process(object);
    if (process.valid() && process.proc_kind() != sc_core::SC_METHOD_PROC_) {
      threads.push_back(process);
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
  const Turn turn(context_);
  delete context_;
}

void OwnSimulation::enter(const std::function<void()>& call) {
  const std::lock_guard lock(turn_lock());
  const auto in_turn = [&] {
    const Turn turn(context_);
    call();
  };
  if (sc_core::sc_curr_simcontext == context_ || !in_thread_process()) return in_turn();
  if (!sc_core::sc_is_unwinding()) return call_on_main_stack(in_turn);
  // A thread that is being killed cannot wait, and only destructors call from it.
  can_run_ = false;
  in_turn();
}

void OwnSimulation::start(const std::function<void()>& call_sc_start) {
  if (!can_run_) fail(ErrorCode::internal, "the simulation has ended; reset the device");
  can_run_ = false;
  try {
    call_sc_start();
  } catch (const sc_core::sc_report& report) {
    fail(ErrorCode::device_memory_error, "a SystemC process failed: {}", report.get_msg());
  }
  if (sc_core::sc_get_status() == sc_core::SC_STOPPED) {
    fail(ErrorCode::device_memory_error, "the memory model called sc_stop");
  }
  can_run_ = true;
}

void OwnSimulation::pass_time(const sc_core::sc_time& time) {
  start([&] { sc_core::sc_start(time); });
}

void OwnSimulation::wait_until_woken() {
  host_waits_ = true;
  start([] { sc_core::sc_start(); });
  host_waits_ = false;
}

void OwnSimulation::wake_host() {
  if (host_waits_) sc_core::sc_pause();
}

// Asking also drops cancelled events from SystemC's queue. The order of events in one cycle depends
// on what else the queue holds.
void OwnSimulation::settle() {
  while (can_run_ && sc_core::sc_pending_activity_at_current_time()) run_for(sc_core::SC_ZERO_TIME);
  sc_core::sc_pending_activity_at_future_time();
}

// SystemC 3.0.1 reads freed memory if a simulation is deleted while it still has a thread.
// In 2.3.4 the threads may stay, and one that ends leaves AddressSanitizer on the wrong stack.
void OwnSimulation::end_threads() {
  if (SC_VERSION_MAJOR < 3 || !can_run_) return;
  spawn_method([] {
    std::vector<sc_core::sc_process_handle> threads;
    gather_threads(sc_core::sc_get_top_level_objects(), threads);
    for (sc_core::sc_process_handle& thread : threads) thread.kill();
  });
  run_for(sc_core::SC_ZERO_TIME);
}

}  // namespace npusim
