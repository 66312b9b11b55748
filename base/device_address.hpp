// A byte address as the device sees it. It does not mix with sizes or host pointers.
#pragma once

#include <cstdint>

namespace npusim {

enum class DeviceAddress : std::uint64_t {};

constexpr std::uint64_t raw(DeviceAddress address) { return static_cast<std::uint64_t>(address); }
constexpr DeviceAddress operator+(DeviceAddress address, std::int64_t bytes) {
  return DeviceAddress{raw(address) + static_cast<std::uint64_t>(bytes)};
}
constexpr DeviceAddress operator-(DeviceAddress address, std::int64_t bytes) {
  return DeviceAddress{raw(address) - static_cast<std::uint64_t>(bytes)};
}
constexpr std::int64_t operator-(DeviceAddress a, DeviceAddress b) {
  return static_cast<std::int64_t>(raw(a) - raw(b));
}

}  // namespace npusim
