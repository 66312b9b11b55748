// Hands out mapped device memory, at addresses that an allocator picks.
#pragma once

#include <map>
#include <memory>

#include "host_rt/allocator.hpp"
#include "host_rt/internal/holes.hpp"
#include "host_rt/storage.hpp"
#include "npu_model/device.hpp"

namespace npusim::host {

// The lowest address that fits. Once all is released it is as good as new.
class FirstFit final : public Allocator {
 public:
  FirstFit(DeviceAddress base, std::int64_t bytes) { free_.give(base, bytes); }

  std::optional<DeviceAddress> allocate(std::int64_t bytes) override;
  void release(DeviceAddress address) noexcept override;

 private:
  Holes free_;
  std::map<DeviceAddress, std::int64_t> used_;
};

// Its storages keep it, and so the device, alive.
class Heap : public std::enable_shared_from_this<Heap> {
 public:
  Heap(std::shared_ptr<Device> device, DeviceAddress base, std::int64_t bytes,
       std::shared_ptr<Allocator> allocator = {});

  Device& device() const { return *device_; }

  // Throws for a size that would not fit even if nothing else were allocated.
  void check_size(std::int64_t bytes) const;
  // No buffer when memory has run out.
  Storage try_allocate(std::int64_t bytes, Contents contents, const Fill& fill);
  Storage allocate(std::int64_t bytes, Contents contents, const Fill& fill = {});
  // All of it, unmapped, for a caller that divides it up. Throws unless it is unused.
  Storage reserve_all();
  [[noreturn]] void fail_full(std::int64_t bytes) const;
  Storage adopt(DeviceAddress address, std::int64_t bytes, Contents contents,
                std::function<void()> release);

 private:
  void map(DeviceAddress address, std::int64_t bytes, Contents contents, const Fill& fill);

  std::shared_ptr<Device> device_;
  DeviceAddress base_;
  std::int64_t capacity_bytes_;
  std::shared_ptr<Allocator> allocator_;
  std::int64_t used_bytes_ = 0;
};

}  // namespace npusim::host
