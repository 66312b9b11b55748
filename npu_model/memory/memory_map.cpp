#include "npu_model/memory/memory_map.hpp"

#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "npu_model/abi.hpp"

namespace npusim {
namespace {

constexpr DeviceAddress host_window{std::uint64_t{1} << 48};

DeviceAddress end_of(const Allocation& allocation) {
  return allocation.base() + allocation.bytes();
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace does move the fill
void MemoryMap::map(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill) {
  if (base < abi::memory_base || base >= host_window || bytes <= 0 ||
      bytes > device_bytes_ - (base - abi::memory_base)) {
    fail(ErrorCode::out_of_device_memory, "{} bytes at {:#x} do not lie in the {} of device memory",
         bytes, raw(base), format_bytes(device_bytes_));
  }
  const auto after = allocations_.lower_bound(base + bytes);
  if (after != allocations_.begin() && end_of(std::prev(after)->second) > base) {
    fail("{} bytes at {:#x} overlap an allocation", bytes, raw(base));
  }
  allocations_.try_emplace(base, base, bytes, contents, std::move(fill), pool_, ++serials_);
}

DeviceAddress MemoryMap::map_host(std::byte* data, std::int64_t bytes) {
  DeviceAddress base = host_window;
  if (!allocations_.empty() && allocations_.rbegin()->second.on_host()) {
    const std::int64_t used = end_of(allocations_.rbegin()->second) - host_window;
    base = host_window + round_up(used + 1, DeviceMemory::page_bytes);
  }
  allocations_.try_emplace(base, base, bytes, data, pool_);
  return base;
}

void MemoryMap::unmap(DeviceAddress base) {
  if (allocations_.erase(base) == 0) fail("no allocation starts at {:#x}", raw(base));
}

void MemoryMap::set_fill(DeviceAddress address, Fill fill) {
  at(address, 0).set_fill(std::move(fill), ++serials_);
}

Allocation* MemoryMap::find(DeviceAddress address) {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  return address <= end_of(allocation) ? &allocation : nullptr;
}

Allocation& MemoryMap::at(DeviceAddress address, std::int64_t bytes) {
  Allocation* allocation = find(address);
  if (allocation == nullptr) fail("address {:#x} is outside every allocation", raw(address));
  if (!allocation->holds(address, bytes)) {
    fail("the access ends {} bytes outside the allocation of {} bytes at {:#x}",
         bytes - (end_of(*allocation) - address), allocation->bytes(), raw(allocation->base()));
  }
  return *allocation;
}

void DeviceMemory::map(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill) {
  map_->map(base, bytes, contents, std::move(fill));
}

void DeviceMemory::unmap(DeviceAddress base) { map_->unmap(base); }

void DeviceMemory::set_fill(DeviceAddress address, Fill fill) {
  map_->set_fill(address, std::move(fill));
}

DeviceAddress DeviceMemory::map_host(std::byte* data, std::int64_t bytes) {
  return map_->map_host(data, bytes);
}

void DeviceMemory::read(DeviceAddress address, std::span<std::byte> out) const {
  map_->read(address, out.data(), std::ssize(out));
  if (map_->on_host_access) map_->on_host_access(address, std::ssize(out), false);
}

void DeviceMemory::write(DeviceAddress address, std::span<const std::byte> bytes) {
  map_->write(address, bytes.data(), std::ssize(bytes));
  if (map_->on_host_access) map_->on_host_access(address, std::ssize(bytes), true);
}

void DeviceMemory::for_each_written_page(DeviceAddress address, const PageVisitor& visit) const {
  map_->at(address, 0).for_each_written_page(visit);
}

void DeviceMemory::for_each_allocation(
    const std::function<void(DeviceAddress, std::int64_t, Contents)>& visit) const {
  for (const auto& [base, allocation] : map_->allocations()) {
    if (!allocation.on_host()) visit(base, allocation.bytes(), allocation.contents());
  }
}

}  // namespace npusim
