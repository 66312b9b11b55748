#include "npu_model/memory/l2_lines.hpp"

#include <algorithm>
#include <utility>

namespace npusim {
namespace {

// A generation is at most a 256th of L2, by which its capacity can fall short.
constexpr std::int64_t least_generations = 256;
constexpr std::int64_t most_generation_lines = 256;
constexpr std::int64_t slab_pages = 2048;
constexpr std::size_t spare_pages = 1024;

std::int64_t entry_bytes(bool sectored) {
  return static_cast<std::int64_t>(sizeof(L2Lines::Line) +
                                   (sectored ? sizeof(L2Lines::Sectors) : 0));
}

}  // namespace

L2Lines::L2Lines(std::int64_t capacity, bool sectored)
    : capacity_(capacity),
      generation_lines_(static_cast<std::uint32_t>(
          std::clamp<std::int64_t>(capacity / least_generations, 1, most_generation_lines))),
      most_pages_(2 * static_cast<std::size_t>(capacity) / page_lines + spare_pages),
      page_bytes_(entry_bytes(sectored) * static_cast<std::int64_t>(page_lines)) {}

std::int64_t L2Lines::host_bytes(std::int64_t capacity, bool sectored) {
  return (2 * capacity + slab_pages * static_cast<std::int64_t>(page_lines)) *
         entry_bytes(sectored);
}

void L2Lines::add_page(std::size_t page) {
  if (spare_pages_.empty()) {
    // Huge pages speed up the look-ups of a full L2, but a tiny run should not pay for one.
    using enum MappedPages::PageSize;
    const auto size = slabs_.empty() ? normal : huge;
    std::byte* const slab = slabs_.emplace_back(slab_pages * page_bytes_, size).data();
    for (std::int64_t n = slab_pages; n-- > 0;) {
      spare_pages_.push_back(reinterpret_cast<Line*>(slab + n * page_bytes_));
    }
  }
  if (page >= pages_.size()) pages_.resize(page + 1);
  made_pages_.push_back(static_cast<std::uint32_t>(page));
  pages_[page] = spare_pages_.back();
  spare_pages_.pop_back();
}

void L2Lines::begin_generation() {
  sizes_.push_back(generation_lines_);
  room_in_newest_ = generation_lines_;
  ++newest_;
}

void L2Lines::drop_oldest() {
  overflowed_ = overflowed_ || held_ > capacity_;
  for (; held_ > capacity_; ++oldest_) held_ -= sizes_[oldest_ - first_counted_];
  if (const std::size_t gone = oldest_ - first_counted_; 2 * gone > sizes_.size()) {
    sizes_.erase(sizes_.begin(), sizes_.begin() + static_cast<std::ptrdiff_t>(gone));
    first_counted_ = oldest_;
  }
  if (made_pages_.size() > most_pages_) free_unused_pages();
}

void L2Lines::free_unused_pages() {
  spare_pages_.reserve(slabs_.size() * slab_pages);
  std::erase_if(made_pages_, [this](std::uint32_t number) {
    Line*& page = pages_[number];
    if (std::none_of(page, page + page_lines, [this](Line line) { return holds(line); })) {
      spare_pages_.push_back(std::exchange(page, nullptr));
    }
    return page == nullptr;
  });
  most_pages_ = std::max(most_pages_, 2 * made_pages_.size());
}

void L2Lines::clear() {
  // The lines of past generations count as absent, so only the rare wrap needs any work.
  if (newest_ > 1U << 30) {
    pages_.clear();
    made_pages_.clear();
    spare_pages_.clear();
    slabs_.clear();
    newest_ = 0;
  }
  first_counted_ = oldest_ = ++newest_;
  sizes_.clear();
  room_in_newest_ = generation_lines_;
  held_ = 0;
  overflowed_ = false;
}

}  // namespace npusim
