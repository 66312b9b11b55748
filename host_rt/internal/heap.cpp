#include "host_rt/internal/heap.hpp"

#include "base/error.hpp"
#include "host_rt/internal/allocation.hpp"

namespace npusim::host {

std::optional<DeviceAddress> FirstFit::allocate(std::int64_t bytes) {
  const std::int64_t taken = round_up(bytes, allocation_alignment_bytes);
  const std::optional<DeviceAddress> address = free_.take_first_fit(taken);
  if (address) used_.emplace(*address, taken);
  return address;
}

void FirstFit::release(DeviceAddress address) noexcept {
  free_.give(address, used_.extract(address).mapped());
}

Heap::Heap(std::shared_ptr<Device> device, DeviceAddress base, std::int64_t bytes,
           std::shared_ptr<Allocator> allocator)
    : device_(std::move(device)),
      base_(base),
      capacity_bytes_(bytes),
      allocator_(allocator ? std::move(allocator) : std::make_shared<FirstFit>(base, bytes)) {}

void Heap::check_size(std::int64_t bytes) const {
  if (bytes < 0) fail("cannot allocate {} bytes", bytes);
  if (bytes > capacity_bytes_) {
    fail(ErrorCode::out_of_device_memory, "{} does not fit in the {} of device memory that {} has",
         format_bytes(bytes), format_bytes(capacity_bytes_), device_->chip().name);
  }
}

void Heap::map(DeviceAddress address, std::int64_t bytes, Contents contents, const Fill& fill) {
  try {
    if (raw(address) % allocation_alignment_bytes != 0 || address < base_ ||
        address - base_ > capacity_bytes_ - bytes) {
      fail(ErrorCode::bad_alloc,
           "the allocator gave {:#x} for {} bytes, which must start on a multiple of {} and lie in "
           "the {} bytes from {:#x}",
           raw(address), bytes, allocation_alignment_bytes, capacity_bytes_, raw(base_));
    }
    device_->memory().map(address, bytes, contents, fill);
  } catch (...) {
    allocator_->release(address);
    throw;
  }
}

Storage Heap::try_allocate(std::int64_t bytes, Contents contents, const Fill& fill) {
  check_size(bytes);
  const std::int64_t padded = allocation_bytes(bytes);
  const std::optional<DeviceAddress> address = allocator_->allocate(padded);
  if (!address) return {};
  map(*address, padded, contents, fill);
  used_bytes_ += padded;
  return adopt(*address, bytes, contents, [this, base = *address, padded] {
    device_->memory().unmap(base);
    allocator_->release(base);
    used_bytes_ -= padded;
  });
}

Storage Heap::allocate(std::int64_t bytes, Contents contents, const Fill& fill) {
  Storage storage = try_allocate(bytes, contents, fill);
  if (!storage) fail_full(bytes);
  return storage;
}

Storage Heap::reserve_all() {
  const std::optional<DeviceAddress> address = allocator_->allocate(capacity_bytes_);
  if (!address) fail_full(capacity_bytes_);
  used_bytes_ += capacity_bytes_;
  return adopt(*address, capacity_bytes_, Contents::tensor, [this, base = *address] {
    allocator_->release(base);
    used_bytes_ -= capacity_bytes_;
  });
}

void Heap::fail_full(std::int64_t bytes) const {
  fail(ErrorCode::out_of_device_memory, "out of device memory: no room for {}, with {} of {} used",
       format_bytes(bytes), format_bytes(used_bytes_), format_bytes(capacity_bytes_));
}

Storage Heap::adopt(DeviceAddress address, std::int64_t bytes, Contents contents,
                    std::function<void()> release) {
  Allocation allocation{.kind = AllocationKind::device,
                        .address = address,
                        .contents = contents,
                        .heap = shared_from_this()};
  return {share(std::move(allocation), std::move(release)), bytes};
}

}  // namespace npusim::host
