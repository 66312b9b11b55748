#include "host_rt/internal/workspace.hpp"

#include <algorithm>

#include "host_rt/allocator.hpp"
#include "host_rt/internal/allocation.hpp"

namespace npusim::host {
namespace {

struct Lifetime {
  const Allocation* allocation = nullptr;
  std::int64_t bytes = 0;
  std::size_t first_call = 0;
  std::size_t last_call = 0;
  std::int64_t offset = 0;

  bool meets(const Lifetime& other) const {
    return first_call <= other.last_call && other.first_call <= last_call;
  }
};

// `placed` is sorted by offset.
std::int64_t lowest_free_offset(const Lifetime& wanted, const std::vector<Lifetime>& placed) {
  std::int64_t offset = 0;
  for (const Lifetime& other : placed) {
    if (!other.meets(wanted)) continue;
    if (offset + wanted.bytes <= other.offset) break;
    offset = std::max(offset, round_up(other.offset + other.bytes, allocation_alignment_bytes));
  }
  return offset;
}

}  // namespace

Storage Workspace::add(std::int64_t bytes) {
  Storage storage(share({.kind = AllocationKind::workspace}), bytes);
  buffers_.emplace(storage.allocation(), Buffer{storage});
  return storage;
}

const Workspace::Buffer& Workspace::buffer(const Storage& part) const {
  const auto found = buffers_.find(part.allocation());
  if (found == buffers_.end()) fail("the tensor lies in the workspace of another Executor");
  return found->second;
}

const Storage& Workspace::whole(const Storage& part) const { return buffer(part).whole; }

void Workspace::move_out(const Storage& part, Storage home) {
  buffers_.at(part.allocation()).home = std::move(home);
}

Storage Workspace::resolve(const Storage& storage) const {
  if (!storage.in_workspace()) return storage;
  const Storage& home = buffer(storage).home;
  return home ? home.slice(storage.offset_bytes(), storage.bytes()) : storage;
}

Workspace::Layout Workspace::lay_out(std::span<const KernelCall> calls) const {
  std::vector<Lifetime> lifetimes;
  std::map<const Allocation*, std::size_t> positions;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    for_each_buffer(calls[index], [&](const Storage& used) {
      if (!resolve(used).in_workspace()) return;
      const auto [position, is_new] = positions.emplace(used.allocation(), lifetimes.size());
      if (is_new)
        lifetimes.push_back({used.allocation(), allocation_bytes(whole(used).bytes()), index});
      lifetimes[position->second].last_call = index;
    });
  }
  // The largest go first, so that small ones fill the gaps.
  std::ranges::sort(lifetimes, {}, [&](const Lifetime& lifetime) {
    return std::pair(-lifetime.bytes, positions.at(lifetime.allocation));
  });
  Layout layout;
  std::vector<Lifetime> placed;
  for (Lifetime& lifetime : lifetimes) {
    lifetime.offset = lowest_free_offset(lifetime, placed);
    placed.insert(std::ranges::upper_bound(placed, lifetime.offset, {}, &Lifetime::offset),
                  lifetime);
    layout.offsets.emplace(lifetime.allocation, lifetime.offset);
    layout.bytes = std::max(layout.bytes, lifetime.offset + lifetime.bytes);
  }
  return layout;
}

Storage Workspace::place(const Storage& storage, const Layout& layout,
                         const Storage& memory) const {
  Storage resolved = resolve(storage);
  if (!resolved.in_workspace()) return resolved;
  return memory.slice(layout.offsets.at(storage.allocation()) + storage.offset_bytes(),
                      storage.bytes());
}

std::vector<SpareBytes> Workspace::spare_bytes(const KernelCall& call, const Layout& layout,
                                               const Storage& memory, const Chip& chip) const {
  // Without unaligned moves, the last store runs on to the end of its block.
  const std::int64_t overrun = chip.dma_unaligned ? 0 : isa::block_bytes - 1;
  std::vector<SpareBytes> spare;
  for_each_buffer(call, [&](const Storage& used) {
    if (!resolve(used).in_workspace()) return;
    const std::int64_t offset = layout.offsets.at(used.allocation());
    const std::int64_t bytes = whole(used).bytes();
    const std::int64_t next =
        offset + round_up(allocation_bytes(bytes), allocation_alignment_bytes);
    spare.push_back({memory.address() + (offset + bytes + overrun),
                     memory.address() + std::min(next, layout.bytes)});
  });
  return spare;
}

}  // namespace npusim::host
