// The one error type: the vendor's numeric code, and a sentence that a user can act on.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "base/error_code.hpp"

namespace npusim {

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

[[noreturn]] void throw_error(ErrorCode code, const std::string& message);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw_error(code, fmt::format(format, std::forward<Args>(args)...));
}

// Refuses bad input, with ErrorCode::invalid_parameter.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format,
                                                 Args&&... args) {
  fail(ErrorCode::invalid_parameter, format, std::forward<Args>(args)...);
}

}  // namespace npusim
