#include "npu_model/memory/l2_lines.hpp"

#include <algorithm>

namespace npusim {
namespace {

// A generation is at most a 256th of L2, by which its capacity can fall short.
constexpr std::int64_t least_generations = 256;
constexpr std::int64_t most_generation_lines = 256;
constexpr std::size_t spare_pages = 1024;

}  // namespace

L2Lines::L2Lines(std::int64_t capacity)
    : capacity_(capacity),
      generation_lines_(static_cast<std::int32_t>(
          std::clamp<std::int64_t>(capacity / least_generations, 1, most_generation_lines))),
      most_pages_(2 * static_cast<std::size_t>(capacity) / page_lines + spare_pages) {}

std::int64_t L2Lines::host_bytes(std::int64_t capacity, bool sectored) {
  return 2 * capacity * static_cast<std::int64_t>(sizeof(Line) + (sectored ? sizeof(Sectors) : 0));
}

void L2Lines::add_page(std::size_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  made_pages_.push_back(static_cast<std::uint32_t>(page));
  pages_[page] = std::make_unique<Page>();
}

void L2Lines::begin_generation() {
  sizes_.push_back(0);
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
  std::erase_if(made_pages_, [this](std::uint32_t number) {
    std::unique_ptr<Page>& page = pages_[number];
    const auto is_held = [this](const Line& line) { return holds(line); };
    if (page && std::ranges::none_of(page->lines, is_held)) page.reset();
    return !page;
  });
  most_pages_ = std::max(most_pages_, 2 * made_pages_.size());
}

void L2Lines::clear() {
  // The lines of past generations count as absent, so only the rare wrap needs any work.
  if (newest_ > 1U << 30) {
    pages_.clear();
    made_pages_.clear();
    newest_ = 0;
  }
  first_counted_ = oldest_ = ++newest_;
  sizes_.assign(1, 0);
  held_ = 0;
  overflowed_ = false;
}

}  // namespace npusim
