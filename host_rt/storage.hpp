// Reference-counted bytes on the host or the device. Runtime::allocate makes the device's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/units.hpp"
#include "host_rt/descriptor.hpp"

namespace npusim {

namespace host {
struct Allocation;
}

// Copies share the bytes, and so does every queued task that uses them.
class Storage {
 public:
  // No buffer at all.
  Storage() = default;
  Storage(std::shared_ptr<const host::Allocation> allocation, std::int64_t bytes);

  // Zeroed, and aligned to 64 bytes.
  static Storage on_host(std::int64_t bytes);
  // The deleter runs once, when the last sharer lets go.
  static Storage adopt(std::span<std::byte> bytes, std::function<void()> deleter);
  // The caller keeps the bytes alive, so a queued copy that uses them waits for its stream.
  static Storage borrow(std::span<std::byte> bytes);
  // Host addresses with no memory behind them: copies take their time and move nothing.
  static Storage unbacked(std::int64_t bytes);

  explicit operator bool() const { return allocation_ != nullptr; }
  std::int64_t bytes() const { return bytes_; }
  Placement placement() const;
  // Such a storage has an address only while its Executor launches.
  bool in_workspace() const;

  // Each throws for a storage that lies elsewhere.
  std::span<std::byte> host_bytes() const;
  DeviceAddress address() const;

  // A part that keeps the whole alive.
  Storage slice(std::int64_t offset_bytes, std::int64_t bytes) const;

  // These three take no simulated time and do not wait for streams.
  Storage clone() const;
  void read(std::int64_t offset_bytes, std::span<std::byte> out) const;
  void write(std::int64_t offset_bytes, std::span<const std::byte> bytes) const;

  // The allocation that this is a part of, and where the part starts.
  const host::Allocation* allocation() const { return allocation_.get(); }
  std::int64_t offset_bytes() const { return offset_bytes_; }

 private:
  std::shared_ptr<const host::Allocation> allocation_;
  std::int64_t offset_bytes_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace npusim
