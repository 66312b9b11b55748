#include "kernels/ascendc/pointer_window.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "npu_model/abi.hpp"

namespace npusim::ascendc {
namespace {

constexpr std::uint64_t window_bytes = 64 * kib;
constexpr std::size_t most_windows = 4096;

auto& open_windows = *new std::unordered_set<std::uint64_t>;  // kernels may run during exit

// NOLINTNEXTLINE(performance-no-int-to-ptr)
std::byte* pointer_to(std::uint64_t address) { return reinterpret_cast<std::byte*>(address); }

std::span<std::byte> window_at(std::uint64_t address, std::size_t bytes) {
  for (auto start = address - address % window_bytes; start < address + bytes;
       start += window_bytes) {
    if (open_windows.contains(start)) continue;
    if (mmap(pointer_to(start), window_bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != pointer_to(start)) {
      fail(ErrorCode::bad_alloc, "the host cannot map address {:#x} for a kernel's pointer: {}",
           start, std::strerror(errno));
    }
    open_windows.insert(start);
  }
  return {pointer_to(address), bytes};
}

}  // namespace

bool is_chip_address(std::uint64_t address) {
  return address >= raw(abi::memory_base) && address >> 32 <= ub_window >> 32;
}

void close_pointer_windows() {
  for (const std::uint64_t start : open_windows) munmap(pointer_to(start), window_bytes);
  if (!open_windows.empty()) open_windows = {};
}

void trim_pointer_windows() {
  if (open_windows.size() > most_windows) close_pointer_windows();
}

// A copy of a struct announces its store and then its load, so the store may be yet to come.
// If the two meet, it copies the struct to itself, and changes nothing.
void PointerAccesses::before_load(std::uint64_t address, std::size_t bytes) {
  const std::size_t size = stored_.size();
  if (has_store()) {
    std::ranges::copy(window_at(store_address_, size), stored_.begin());
    const isa::ByteRange target{store_address_, store_address_ + size};
    if (target.meets({address, address + bytes})) issue_store();
  }
  loaded_.resize(bytes);
  block_.read(address, loaded_);
  if (has_store()) std::ranges::copy(stored_, window_at(store_address_, size).begin());
  std::ranges::copy(loaded_, window_at(address, bytes).begin());
}

void PointerAccesses::before_store(std::uint64_t address, std::size_t bytes) {
  issue_store();
  store_address_ = address;
  store_line_ = block_.where;
  stored_.resize(bytes);
  // A store to a bit-field keeps its neighbours, and announces no load.
  block_.peek(address, stored_);
  std::ranges::copy(stored_, window_at(address, bytes).begin());
}

void PointerAccesses::issue_store() {
  if (!has_store()) return;
  std::ranges::copy(window_at(store_address_, stored_.size()), stored_.begin());
  const isa::Where present = std::exchange(block_.where, store_line_);
  block_.write(store_address_, stored_);
  block_.where = present;
  stored_.clear();
}

}  // namespace npusim::ascendc
