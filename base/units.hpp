// Cycles, sizes, and the integer arithmetic that goes with them.
#pragma once

#include <cstdint>
#include <string>

#include "base/device_address.hpp"

namespace npusim {

// Core clock cycles: the model's only unit of time.
using Cycles = std::int64_t;

inline constexpr std::int64_t kib = 1024;
inline constexpr std::int64_t mib = 1024 * kib;
inline constexpr std::int64_t gib = 1024 * mib;

// These three take a value that is not negative, and a positive unit.
constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit;
}
constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}
constexpr std::int64_t round_down(std::int64_t value, std::int64_t unit) {
  return value / unit * unit;
}

// "512 B", "4.5 MiB".
std::string format_bytes(std::int64_t bytes);

}  // namespace npusim
