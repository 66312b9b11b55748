#include "host_rt/storage.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "host_rt/internal/allocation.hpp"
#include "host_rt/internal/heap.hpp"

namespace npusim {

using host::AllocationKind;

namespace {

constexpr std::size_t host_alignment_bytes = 64;

std::int64_t size_of(std::span<const std::byte> bytes) { return std::ssize(bytes); }

}  // namespace

std::shared_ptr<const host::Allocation> host::share(Allocation allocation,
                                                    std::function<void()> release) {
  return {new Allocation(std::move(allocation)),
          [release = std::move(release)](const Allocation* owned) {
            if (release) release();
            delete owned;
          }};
}

Storage::Storage(std::shared_ptr<const host::Allocation> allocation, std::int64_t bytes)
    : allocation_(std::move(allocation)), bytes_(bytes) {
  if (bytes < 0) fail("a storage cannot hold {} bytes", bytes);
}

Storage Storage::on_host(std::int64_t bytes) {
  if (bytes < 0) fail("cannot allocate {} bytes", bytes);
  const auto size = static_cast<std::size_t>(bytes);
  std::size_t room = size + host_alignment_bytes;
  // Unlike aligned new, calloc leaves pages untouched until they are used.
  void* const memory = std::calloc(room, 1);
  if (memory == nullptr) fail(ErrorCode::bad_alloc, "no host memory for {}", format_bytes(bytes));
  void* start = memory;
  std::align(host_alignment_bytes, size, start, room);
  return adopt({static_cast<std::byte*>(start), size}, [memory] { std::free(memory); });
}

Storage Storage::adopt(std::span<std::byte> bytes, std::function<void()> deleter) {
  return {host::share({.data = bytes.data()}, std::move(deleter)), size_of(bytes)};
}

Storage Storage::borrow(std::span<std::byte> bytes) {
  return {host::share({.kind = AllocationKind::borrowed_host, .data = bytes.data()}),
          size_of(bytes)};
}

Storage Storage::unbacked(std::int64_t bytes) { return {host::share({}), bytes}; }

Placement Storage::placement() const {
  const bool on_device =
      allocation_ && (allocation_->kind == AllocationKind::device || in_workspace());
  return on_device ? Placement::device : Placement::host;
}

bool Storage::in_workspace() const {
  return allocation_ && allocation_->kind == AllocationKind::workspace;
}

std::span<std::byte> Storage::host_bytes() const {
  if (placement() != Placement::host) fail("the storage is on the device; download it first");
  if (bytes_ == 0) return {};
  if (allocation_->data == nullptr) fail("the storage has no memory behind it");
  return {allocation_->data + offset_bytes_, static_cast<std::size_t>(bytes_)};
}

DeviceAddress Storage::address() const {
  if (placement() != Placement::device) fail("the storage is not on the device; upload it first");
  if (in_workspace()) {
    fail("the storage lies in a workspace; Executor::keep gives it memory of its own");
  }
  return allocation_->address + offset_bytes_;
}

Storage Storage::slice(std::int64_t offset_bytes, std::int64_t bytes) const {
  if (offset_bytes < 0 || bytes < 0 || offset_bytes > bytes_ || bytes > bytes_ - offset_bytes) {
    fail("{} bytes at offset {} do not lie in a storage of {} bytes", bytes, offset_bytes, bytes_);
  }
  Storage part = *this;
  part.offset_bytes_ += offset_bytes;
  part.bytes_ = bytes;
  return part;
}

Storage Storage::clone() const {
  if (!allocation_) return {};
  if (in_workspace()) fail("a storage in a workspace has no contents to clone");
  Storage copy = placement() == Placement::host
                     ? on_host(bytes_)
                     : allocation_->heap->allocate(bytes_, allocation_->contents);
  std::vector<std::byte> buffer(static_cast<std::size_t>(std::min(bytes_, mib)));
  for (std::int64_t done = 0; done < bytes_; done += mib) {
    const auto chunk = std::span(buffer).first(std::min(mib, bytes_ - done));
    read(done, chunk);
    copy.write(done, chunk);
  }
  return copy;
}

void Storage::read(std::int64_t offset_bytes, std::span<std::byte> out) const {
  const Storage part = slice(offset_bytes, size_of(out));
  if (out.empty()) return;
  if (placement() == Placement::host) {
    std::ranges::copy(part.host_bytes(), out.begin());
  } else {
    const DeviceAddress from = part.address();
    allocation_->heap->device().memory().read(from, out);
  }
}

void Storage::write(std::int64_t offset_bytes, std::span<const std::byte> bytes) const {
  const Storage part = slice(offset_bytes, size_of(bytes));
  if (bytes.empty()) return;
  if (placement() == Placement::host) {
    std::ranges::copy(bytes, part.host_bytes().begin());
  } else {
    const DeviceAddress to = part.address();
    allocation_->heap->device().memory().write(to, bytes);
  }
}

}  // namespace npusim
