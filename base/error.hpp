// The one error type: the vendor's numeric code, and a sentence that a user can act on.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace npusim {

enum class ErrorCode : std::int32_t {
  success = 0,
  invalid_parameter = 100000,
  runtime_parameter_invalid = 107000,
  operator_null = 161001,
  operator_invalid = 161002,
  bad_alloc = 200000,
  not_supported = 207000,
  out_of_device_memory = 207001,
  no_stream_left = 207008,
  stream_full = 507002,
  ai_core_timeout = 507014,
  ai_core_exception = 507015,
  vector_core_timeout = 507034,
  vector_core_exception = 507035,
  stream_sync_timeout = 507046,
  internal = 561000,
};

// Whether the code tells of a task that broke a hardware rule or never finished.
constexpr bool is_device_fault(ErrorCode code) {
  return code >= ErrorCode::ai_core_timeout && code <= ErrorCode::stream_sync_timeout;
}

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

[[noreturn]] void throw_error(ErrorCode code, const std::string& message);

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(code, fmt::format(format, std::forward<Args>(args)...));
}

// Refuses bad input, with ErrorCode::invalid_parameter.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::invalid_parameter, format, std::forward<Args>(args)...);
}

}  // namespace npusim
