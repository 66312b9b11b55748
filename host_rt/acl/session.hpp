// The one simulated device behind AscendCL, and the frame of every call to it.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host_rt/acl/include/aclnn/acl_meta.h"
#include "host_rt/runtime.hpp"
#include "npu_model/chip/chip.hpp"

namespace npusim::acl {

// Chooses the device, and hears what happens on it. By itself a program gets the default chip.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  virtual Chip chip() const;
  virtual DeviceOptions device_options() const { return {}; }
  virtual Planner planner() const { return find_planner("cann"); }

  // Its clock is at 0, at first and after each reset.
  virtual void started(Runtime& /*runtime*/) {}
  virtual void launched(Runtime& /*runtime*/, std::vector<Launch>&& /*launches*/) {}
  virtual void faulted(const std::string& /*message*/) {}
  virtual void exiting(Runtime& /*runtime*/) {}
};

// Call it before the program's first call.
void supervise_with(std::unique_ptr<Supervisor> (*make)());

[[noreturn]] void refuse_with(int code, const std::string& message);
template <class... Args>
[[noreturn]] void refuse(int code, fmt::format_string<Args...> format, Args&&... args) {
  refuse_with(code, fmt::format(format, std::forward<Args>(args)...));
}
template <class T>
T& required(T* pointer, std::string_view name, int code = ACL_ERROR_INVALID_PARAM) {
  if (pointer == nullptr) refuse(code, "{} is null", name);
  return *pointer;
}

// What a handle that the program holds stands for. One that is unknown or destroyed is refused.
template <class T>
class Handles {
 public:
  explicit Handles(std::string_view noun) : noun_(noun) {}

  void* add(T value) {
    auto held = std::make_unique<T>(std::move(value));
    void* handle = held.get();
    values_[handle] = std::move(held);
    return handle;
  }
  T& at(const void* handle, int code = ACL_ERROR_RT_PARAM_INVALID) {
    const auto found = values_.find(handle);
    if (found == values_.end()) refuse(code, "the {} does not exist, or no longer", noun_);
    return *found->second;
  }
  void erase(const void* handle) { values_.erase(handle); }
  void for_each(const auto& visit) {
    for (const auto& [handle, value] : values_) visit(*value);
  }

 private:
  std::string_view noun_;
  std::map<const void*, std::unique_ptr<T>> values_;
};

class Session {
 public:
  // Does the work of an API call, one thread at a time, and returns its code. Errors are logged.
  static int call(std::string_view name, const std::function<void(Session&)>& work) noexcept;
  // Likewise, with the codes of aclnn.
  static int call_operator(std::string_view name,
                           const std::function<void(Session&)>& work) noexcept;
  // The last error of this thread, once.
  static const char* take_recent_error();

  Supervisor& supervisor();
  // A device that has failed starts anew once nothing holds it.
  void hold_device();
  void release_device();
  // These throw unless the device is held.
  Runtime& runtime();
  Stream stream(aclrtStream handle);
  void for_each_stream(const auto& visit) {
    if (runtime_) visit(runtime_->stream());
    streams.for_each(visit);
  }
  // Stops the run from passing, for a launch that cannot tell its caller.
  void count_as_fault(const std::string& message);

  // The allocation from the pointer on. The first gives nothing for the host's own memory.
  std::optional<Storage> find_storage(const void* pointer) const;
  Storage device_storage(const void* pointer, std::string_view name) const;

  enum class Stage : std::uint8_t { fresh, initialized, finalized };
  Stage stage = Stage::fresh;
  Handles<Stream> streams{"stream"};
  Handles<std::optional<Event>> events{"event"};
  std::map<std::uintptr_t, Storage> allocations;  // on the device, and pinned on the host

 private:
  static Session& instance();
  friend struct ExitWatch;

  void note_fault(const Error& error);
  void report_launches();
  void finish();

  std::unique_ptr<Supervisor> supervisor_;
  std::optional<Runtime> runtime_;
  std::int64_t holders_ = 0;
  std::string fault_;  // since the last reset
};

}  // namespace npusim::acl
