// The vendor's numeric codes, which the host and the chip share.
#pragma once

#include <cstdint>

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
  firmware_error = 507001,
  stream_full = 507002,
  ai_core_timeout = 507014,
  ai_core_exception = 507015,
  vector_core_timeout = 507034,
  vector_core_exception = 507035,
  stream_sync_timeout = 507046,
  device_memory_error = 507053,
  internal = 561000,
};

// Whether the code tells of a task, firmware or memory that broke a rule or never finished.
constexpr bool is_device_fault(ErrorCode code) {
  return code == ErrorCode::firmware_error ||
         (code >= ErrorCode::ai_core_timeout && code <= ErrorCode::device_memory_error);
}

}  // namespace npusim
