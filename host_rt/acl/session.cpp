#include "host_rt/acl/session.hpp"

#include <unistd.h>

#include <mutex>

#include "base/log.hpp"
#include "kernels/ascendc/running_block.hpp"
#include "npu_model/chip/chip_file.hpp"

namespace npusim::acl {
namespace {

std::unique_ptr<Supervisor> (*make_supervisor)() = [] { return std::make_unique<Supervisor>(); };
std::recursive_mutex call_mutex;
thread_local std::string* recent_error = nullptr;

void note_error(std::string message) {
  if (recent_error == nullptr) recent_error = new std::string;  // it outlives the thread's objects
  *recent_error = std::move(message);
}

}  // namespace

// The main thread's objects end before any static one, so the last tasks still find all they need.
struct ExitWatch {
  ~ExitWatch() {
    if (getpid() != process) return;
    const std::scoped_lock lock(call_mutex);
    Session::instance().finish();
  }
  pid_t process = getpid();
};

[[gnu::constructor]] static void watch_for_exit() { thread_local const ExitWatch watch; }

Chip Supervisor::chip() const { return load_chip(default_chip_name); }

void supervise_with(std::unique_ptr<Supervisor> (*make)()) { make_supervisor = make; }

void refuse_with(int code, const std::string& message) {
  throw_error(static_cast<ErrorCode>(code), message);
}

// Never destroyed, since a program's own static objects may call in as they end.
Session& Session::instance() {
  static Session& session = *new Session;
  return session;
}

int Session::call(std::string_view name, const std::function<void(Session&)>& work) noexcept {
  const std::scoped_lock lock(call_mutex);
  Session& session = instance();
  int code = ACL_SUCCESS;
  const auto refuse_call = [&](int with, std::string_view why) {
    code = with;
    note_error(fmt::format("{}: {}", name, why));
    log_error(*recent_error);
  };
  try {
    ascendc::explain_crashes();
    work(session);
  } catch (const Error& error) {
    if (is_device_fault(error.code()) && error.code() != ErrorCode::stream_sync_timeout) {
      code = static_cast<int>(error.code());
      session.note_fault(error);
    } else {
      refuse_call(static_cast<int>(error.code()), error.what());
    }
  } catch (const std::bad_alloc&) {
    refuse_call(ACL_ERROR_BAD_ALLOC, "the host ran out of memory");
  } catch (const std::exception& error) {
    refuse_call(static_cast<int>(ErrorCode::internal), error.what());
  }
  ascendc::close_pointer_windows();
  session.report_launches();
  return code;
}

int Session::call_operator(std::string_view name,
                           const std::function<void(Session&)>& work) noexcept {
  const int code = call(name, work);
  if (code == ACL_ERROR_INVALID_PARAM || code == ACL_ERROR_RT_PARAM_INVALID) {
    return ACLNN_ERR_PARAM_INVALID;
  }
  const bool is_own = code == ACL_SUCCESS || code / 1000 == ACLNN_ERR_PARAM_INVALID / 1000 ||
                      code / 1000 == ACLNN_ERR_INNER_TILING_ERROR / 1000;
  return is_own ? code : ACLNN_ERR_RUNTIME_ERROR;
}

const char* Session::take_recent_error() {
  thread_local std::string taken;
  taken = recent_error != nullptr ? std::exchange(*recent_error, "") : "";
  return taken.empty() ? nullptr : taken.c_str();
}

// Every call fails alike until a reset, and only the first says why.
void Session::note_fault(const Error& error) {
  note_error(error.what());
  if (std::exchange(fault_, error.what()) == error.what()) return;
  log_error(fault_);
  count_as_fault(fault_);
}

void Session::count_as_fault(const std::string& message) { supervisor().faulted(message); }

void Session::report_launches() {
  if (runtime_) supervisor().launched(*runtime_, runtime_->take_launches());
}

void Session::finish() {
  if (!runtime_) return;
  call("at exit", [](Session& session) { session.runtime_->synchronize(); });
  call("at exit", [](Session& session) { session.supervisor().exiting(*session.runtime_); });
}

Supervisor& Session::supervisor() {
  if (!supervisor_) supervisor_ = make_supervisor();
  return *supervisor_;
}

void Session::hold_device() {
  if (!runtime_) {
    DeviceOptions options = supervisor().device_options();
    options.idle_chip = true;
    supervisor().started(runtime_.emplace(supervisor().chip(), RuntimeOptions{.device = options}));
  }
  ++holders_;
}

void Session::release_device() {
  if (holders_ == 0) return;
  if (--holders_ > 0) return;
  try {
    runtime_->synchronize();
  } catch (const Error& error) {
    if (!is_device_fault(error.code())) throw;
    note_fault(error);
    report_launches();
    runtime_->reset();
    fault_.clear();
    supervisor().started(*runtime_);
  }
}

Runtime& Session::runtime() {
  if (holders_ == 0) refuse(ACL_ERROR_RT_CONTEXT_NULL, "there is no context; call aclrtSetDevice");
  return *runtime_;
}

Stream Session::stream(aclrtStream handle) {
  Runtime& held = runtime();
  return handle == nullptr ? held.stream() : streams.at(handle);
}

std::optional<Storage> Session::find_storage(const void* pointer) const {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (auto after = allocations.upper_bound(address); after != allocations.begin()) {
    const auto& [start, storage] = *--after;
    const auto offset = static_cast<std::int64_t>(address - start);
    if (offset < storage.bytes()) return storage.slice(offset, storage.bytes() - offset);
  }
  if (ascendc::is_chip_address(address)) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} lies in no allocation; it may have been freed", pointer);
  }
  return std::nullopt;
}

Storage Session::device_storage(const void* pointer, std::string_view name) const {
  const std::optional<Storage> found = find_storage(pointer);
  if (!found || found->placement() != Placement::device) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "{} is {}, which is not from aclrtMalloc", name, pointer);
  }
  return *found;
}

}  // namespace npusim::acl
