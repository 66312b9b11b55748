// Which allocation lies at which address. It lives outside SystemC and takes no simulated time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "npu_model/memory/allocation.hpp"

namespace npusim {

class MemoryMap {
 public:
  explicit MemoryMap(std::int64_t device_bytes) : device_bytes_(device_bytes) {}

  // The allocation that holds all these bytes. Otherwise it throws, saying how far off they are.
  Allocation& at(DeviceAddress address, std::int64_t bytes);
  Allocation* find(DeviceAddress address);

  void read(DeviceAddress address, void* out, std::int64_t bytes) {
    at(address, bytes).read(address, static_cast<std::byte*>(out), bytes);
  }
  void write(DeviceAddress address, const void* in, std::int64_t bytes) {
    at(address, bytes).write(address, static_cast<const std::byte*>(in), bytes);
  }
  template <class T>
  T read_as(DeviceAddress address) {
    T value{};
    read(address, &value, sizeof(value));
    return value;
  }

  // Hears of what the host reads and writes directly.
  std::function<void(DeviceAddress, std::int64_t bytes, bool writes)> on_host_access;

 private:
  friend class DeviceMemory;  // the host's side, which maps and unmaps

  std::int64_t device_bytes_;
  std::uint64_t serials_ = 0;
  PagePool pool_;
  std::map<DeviceAddress, Allocation> allocations_;
};

}  // namespace npusim
