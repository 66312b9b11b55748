// The bytes that a storage covers, in a form that tells whether two storages share any.
#pragma once

#include <cstdint>

#include "host_rt/internal/allocation.hpp"
#include "host_rt/internal/heap.hpp"

namespace npusim::host {

struct Extent {
  // Null for host memory. Storages that have no address yet are each a space of their own.
  const void* space = nullptr;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool overlaps(const Extent& other) const {
    return space == other.space && begin < other.end && other.begin < end;
  }
  bool operator==(const Extent&) const = default;
};

inline Extent extent_of(const Storage& storage) {
  const auto from = [&](const void* space, std::uint64_t base) {
    const std::int64_t begin = static_cast<std::int64_t>(base) + storage.offset_bytes();
    return Extent{space, begin, begin + storage.bytes()};
  };
  if (!storage) return {};
  const Allocation& allocation = *storage.allocation();
  if (allocation.kind == AllocationKind::device)
    return from(&allocation.heap->device(), raw(allocation.address));
  if (allocation.data == nullptr) return from(&allocation, 0);
  return from(nullptr, reinterpret_cast<std::uintptr_t>(allocation.data));
}

}  // namespace npusim::host
