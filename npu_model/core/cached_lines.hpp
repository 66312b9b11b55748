// The bytes that a core's cached scalar accesses see. ScalarCache gives them their time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <unordered_map>

#include "base/units.hpp"
#include "npu_model/isa/control_instructions.hpp"
#include "npu_model/memory/memory_map.hpp"

namespace npusim {

inline constexpr std::size_t scalar_cache_lines = 16 * kib / isa::cache_line_bytes;

struct CachedLine {
  DeviceAddress address{};
  std::int64_t size = 0;    // less than a line at the end of an allocation
  std::uint64_t dirty = 0;  // a bit for each byte
  bool real = true;         // false for a tensor when only timing is simulated
  std::array<std::byte, isa::cache_line_bytes> bytes{};

  static DeviceAddress start_of(std::uint64_t inside) {
    return DeviceAddress{inside - inside % isa::cache_line_bytes};
  }
  // The bits of `count` bytes, which must lie in one line.
  static std::uint64_t mask_of(std::uint64_t first, std::uint64_t count) {
    return ~std::uint64_t{0} >> (64 - count) << first % isa::cache_line_bytes;
  }
};

// The line that was used longest ago makes way.
class CachedLines {
 public:
  CachedLine* find(std::uint64_t address) {
    const auto found = places_.find(CachedLine::start_of(address));
    if (found == places_.end()) return nullptr;
    lines_.splice(lines_.end(), lines_, found->second);
    return &lines_.back();
  }

  CachedLine& fill(std::uint64_t address, MemoryMap& memory, bool real) {
    const DeviceAddress start = CachedLine::start_of(address);
    const Allocation& allocation = memory.at(start, 1);
    const std::int64_t left = allocation.bytes() - (start - allocation.base());
    CachedLine line{start, std::min<std::int64_t>(isa::cache_line_bytes, left), 0, real};
    if (real) allocation.read(start, line.bytes.data(), line.size);
    return *(places_[start] = lines_.insert(lines_.end(), line));
  }

  bool is_full() const { return lines_.size() == scalar_cache_lines; }
  const CachedLine* oldest() const { return lines_.empty() ? nullptr : &lines_.front(); }
  const CachedLine* any_dirty() const {
    const auto found = std::ranges::find_if(lines_, &CachedLine::dirty);
    return found == lines_.end() ? nullptr : &*found;
  }

  void drop(DeviceAddress start) { lines_.erase(places_.extract(start).mapped()); }
  void clear() {
    lines_.clear();
    places_.clear();
  }

 private:
  std::list<CachedLine> lines_;
  std::unordered_map<DeviceAddress, std::list<CachedLine>::iterator> places_;
};

}  // namespace npusim
