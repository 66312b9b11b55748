#include "testbench/reference/patched.hpp"

#include <algorithm>
#include <cstring>

namespace npusim::reference {

void Patched::take_pages(const DeviceMemory& memory, DeviceAddress address) {
  last_taken_.clear();
  memory.for_each_written_page(address, [&](std::int64_t offset, std::span<const std::byte> page) {
    std::ranges::copy(page, pages_[last_taken_.emplace_back(offset / page_bytes)].begin());
  });
}

void Patched::replace(const Footprint& footprint, const Elements& source) {
  const std::int64_t size = source.item_bytes();
  const std::int64_t stride = footprint.stretch_stride();
  std::vector<Footprint::Stretch> stretches;
  for (const std::int64_t number : last_taken_) {
    const std::int64_t first = number * page_bytes / size;
    footprint.find_stretches(first, first + page_bytes / size, stretches);
    for (const Footprint::Stretch& stretch : stretches) {
      const std::int64_t run = stride == 1 ? stretch.count : 1;
      for (std::int64_t done = 0; done < stretch.count; done += run) {
        const std::int64_t at = stretch.position + done * stride;
        source.read(at, run, &pages_.at(number)[(at - first) * size]);
      }
    }
  }
}

void Patched::read(std::int64_t first, std::int64_t count, std::byte* out) const {
  const std::int64_t end = (first + count) * item_bytes();
  for (std::int64_t at = first * item_bytes(); at < end;) {
    const std::span piece(out, std::min(end - at, page_bytes - at % page_bytes));
    if (const auto page = pages_.find(at / page_bytes); page != pages_.end()) {
      std::copy_n(page->second.begin() + at % page_bytes, piece.size(), out);
    } else if (earlier_) {
      earlier_->read_bytes(at, piece);
    } else {
      std::ranges::fill(piece, poison_byte);
    }
    at += std::ssize(piece);
    out += piece.size();
  }
}

void Patched::gather(std::int64_t base, const Pattern& pattern, std::int64_t first,
                     std::int64_t count, std::byte* out) const {
  auto page = pages_.end();
  for (std::int64_t i = 0; i < count; ++i, out += item_bytes()) {
    const std::int64_t element = base + pattern.offsets[first + i];
    const std::int64_t at = element * item_bytes();
    if (page == pages_.end() || page->first != at / page_bytes) page = pages_.find(at / page_bytes);
    if (page == pages_.end()) {
      read(element, 1, out);
    } else {
      std::memcpy(out, &page->second[at % page_bytes], item_bytes());
    }
  }
}

}  // namespace npusim::reference
