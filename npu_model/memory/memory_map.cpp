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

Allocation* MemoryMap::find(DeviceAddress address) {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  return address <= end_of(allocation) ? &allocation : nullptr;
}

Allocation& MemoryMap::search(DeviceAddress address, std::int64_t bytes) {
  Allocation* allocation = find(address);
  if (allocation == nullptr) {
    const bool on_device =
        address >= abi::memory_base && address - abi::memory_base < device_bytes_;
    fail("address {:#x} is outside every allocation: {}", raw(address),
         on_device ? "an offset is too large, or the memory was freed"
                   : "it comes from a null pointer, or lies in host memory");
  }
  if (!allocation->holds(address, bytes)) {
    fail("the access ends {} bytes outside the allocation of {} bytes at {:#x}",
         bytes - (end_of(*allocation) - address), allocation->bytes(), raw(allocation->base()));
  }
  recent_[searches_++ % recent_.size()] = {
      raw(allocation->base()), static_cast<std::uint64_t>(allocation->bytes()), allocation};
  return *allocation;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace does move the fill
void DeviceMemory::map(DeviceAddress base, std::int64_t bytes, Contents contents, Fill fill) {
  if (base < abi::memory_base || base >= host_window || bytes <= 0 ||
      bytes > map_->device_bytes_ - (base - abi::memory_base)) {
    fail(ErrorCode::out_of_device_memory, "{} bytes at {:#x} do not lie in the {} of device memory",
         bytes, raw(base), format_bytes(map_->device_bytes_));
  }
  const auto after = map_->allocations_.lower_bound(base + bytes);
  if (after != map_->allocations_.begin() && end_of(std::prev(after)->second) > base) {
    fail("{} bytes at {:#x} overlap an allocation", bytes, raw(base));
  }
  map_->allocations_.try_emplace(base, base, bytes, contents, std::move(fill), map_->pool_,
                                 ++map_->serials_);
}

DeviceAddress DeviceMemory::map_host(std::byte* data, std::int64_t bytes) {
  auto& allocations = map_->allocations_;
  DeviceAddress base = host_window;
  if (!allocations.empty() && allocations.rbegin()->second.on_host()) {
    const std::int64_t used = end_of(allocations.rbegin()->second) - host_window;
    base = host_window + round_up(used + 1, page_bytes);
  }
  allocations.try_emplace(base, base, bytes, data, map_->pool_);
  return base;
}

void DeviceMemory::unmap(DeviceAddress base) {
  map_->recent_ = {};
  if (map_->allocations_.erase(base) == 0) fail("no allocation starts at {:#x}", raw(base));
}

void DeviceMemory::set_fill(DeviceAddress address, Fill fill) {
  map_->at(address, 0).set_fill(std::move(fill), ++map_->serials_);
}

void DeviceMemory::fold_into_fill(DeviceAddress address, Fill fill) {
  Allocation& allocation = map_->at(address, 0);
  allocation.set_fill(std::move(fill), allocation.serial());
}

void DeviceMemory::expect(DeviceAddress address, std::int64_t bytes, Fill expected) {
  map_->at(address, 0).expect(bytes, std::move(expected));
}

void DeviceMemory::peek(DeviceAddress address, std::span<std::byte> out) const {
  map_->read(address, out.data(), std::ssize(out));
}

void DeviceMemory::read(DeviceAddress address, std::span<std::byte> out) const {
  peek(address, out);
  if (map_->on_host_access) map_->on_host_access(address, std::ssize(out), false);
}

void DeviceMemory::write(DeviceAddress address, std::span<const std::byte> bytes) {
  map_->write(address, bytes.data(), std::ssize(bytes));
  if (map_->on_host_access) map_->on_host_access(address, std::ssize(bytes), true);
}

void DeviceMemory::for_each_written_page(DeviceAddress address, const PageVisitor& visit) const {
  map_->at(address, 0).for_each_written_page(visit);
}

}  // namespace npusim
