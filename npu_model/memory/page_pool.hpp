// Host pages for device memory. They are reused, because fresh ones cost more than the copy.
#pragma once

#include <bit>
#include <cstddef>
#include <deque>
#include <vector>

#include "npu_model/device_memory.hpp"
#include "npu_model/memory/mapped_pages.hpp"

namespace npusim {

class PagePool {
 public:
  // A page of DeviceMemory::page_bytes, with any contents.
  std::byte* take() {
    if (free_.empty()) grow();
    std::byte* page = free_.back();
    free_.pop_back();
    // The next is about to be written, and has left the host's cache.
    for (std::int64_t at = 0; !free_.empty() && at < DeviceMemory::page_bytes; at += 64) {
      __builtin_prefetch(free_.back() + at, 1, 2);
    }
    return page;
  }

  void give_back(std::byte* page) { free_.push_back(page); }

 private:
  // The first slab has normal pages, so that a tiny run does not pay for zeroing a huge one.
  void grow() {
    const bool first = slabs_.empty();
    const std::int64_t bytes = first ? mib : 16 * mib;
    // With room for all, `give_back` needs no memory, and destructors can call it.
    pages_ += bytes / DeviceMemory::page_bytes;
    free_.reserve(std::bit_ceil(pages_));
    const MappedPages& slab = slabs_.emplace_back(
        bytes, first ? MappedPages::PageSize::normal : MappedPages::PageSize::huge);
    for (std::int64_t end = bytes; end > 0; end -= DeviceMemory::page_bytes) {
      free_.push_back(slab.data() + end - DeviceMemory::page_bytes);
    }
  }

  std::deque<MappedPages> slabs_;
  std::vector<std::byte*> free_;
  std::size_t pages_ = 0;
};

}  // namespace npusim
