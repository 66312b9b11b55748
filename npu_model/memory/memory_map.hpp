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

  void map(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill);
  DeviceAddress map_host(std::byte* data, std::int64_t bytes);
  void unmap(DeviceAddress base);
  void set_fill(DeviceAddress address, Fill fill);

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

  const std::map<DeviceAddress, Allocation>& allocations() const { return allocations_; }

  // Hears of what the host reads and writes directly.
  std::function<void(DeviceAddress, std::int64_t bytes, bool writes)> on_host_access;

 private:
  std::int64_t device_bytes_;
  std::uint64_t serials_ = 0;
  PagePool pool_;
  std::map<DeviceAddress, Allocation> allocations_;
};

}  // namespace npusim
