#include "npu_model/device_memory.hpp"

#include <iterator>
#include <utility>

#include "npu_model/memory/memory_map.hpp"

namespace npusim {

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
  map_->at(address, std::ssize(out)).read(address, out.data(), std::ssize(out));
  if (map_->on_host_access) map_->on_host_access(address, std::ssize(out), false);
}

void DeviceMemory::write(DeviceAddress address, std::span<const std::byte> bytes) {
  map_->at(address, std::ssize(bytes)).write(address, bytes.data(), std::ssize(bytes));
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
