// Which allocation lies at which address. It lives outside SystemC and takes no simulated time.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>

#include "npu_model/memory/allocation.hpp"

namespace npusim {

class MemoryMap {
 public:
  explicit MemoryMap(std::int64_t device_bytes) : device_bytes_(device_bytes) {}

  // The allocation that holds all these bytes. Otherwise it throws, saying how far off they are.
  Allocation& at(DeviceAddress address, std::int64_t bytes) {
    for (const Recent& recent : recent_) {
      const std::uint64_t offset = raw(address) - recent.base;
      if (offset < recent.bytes && static_cast<std::uint64_t>(bytes) <= recent.bytes - offset) {
        return *recent.allocation;
      }
    }
    return search(address, bytes);
  }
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

  // A kernel keeps to a few tensors, among a model's hundreds.
  struct Recent {
    std::uint64_t base = 0;
    std::uint64_t bytes = 0;
    Allocation* allocation = nullptr;
  };

  Allocation& search(DeviceAddress address, std::int64_t bytes);

  std::array<Recent, 4> recent_{};
  std::size_t searches_ = 0;
  std::int64_t device_bytes_;
  std::uint64_t serials_ = 0;
  PagePool pool_;
  std::map<DeviceAddress, Allocation> allocations_;
};

}  // namespace npusim
