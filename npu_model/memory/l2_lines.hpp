// Which lines L2 holds. Any line may lie anywhere, and those that were used longest ago leave, so
// neither an address nor a little more capacity can change what stays.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace npusim {

// Uses are counted off into generations, and the lines of the oldest generation leave together.
// That keeps a look-up to one table entry.
class L2Lines {
 public:
  struct Line {
    std::uint32_t generation : 31 = 0;  // of its last use
    std::uint32_t dirty : 1 = 0;
    std::uint32_t arrives = 0;  // the low bits of the cycle at which its fetch ends
  };

  // A bit for each sector, where they come and go singly. It holds only while the line does.
  struct Sectors {
    std::uint32_t present = 0;
    std::uint32_t dirty = 0;
  };

  explicit L2Lines(std::int64_t capacity);
  static std::int64_t host_bytes(std::int64_t capacity, bool sectored);

  std::int64_t capacity() const { return capacity_; }
  bool has_overflowed() const { return overflowed_; }

  // The entry of any line. It stays at its address until the next call of `evict`.
  Line& at(std::uint32_t number) {
    const std::size_t page = number / page_lines;
    if (page >= pages_.size() || !pages_[page]) add_page(page);
    return pages_[page]->lines[number % page_lines];
  }
  // Of a line that `at` has just given.
  Sectors& sectors_of(std::uint32_t number) {
    auto& sectors = pages_[number / page_lines]->sectors;
    if (!sectors) sectors = std::make_unique<std::array<Sectors, page_lines>>();
    return (*sectors)[number % page_lines];
  }

  // Brings an entry that exists into the host's cache. Unless inlined, GCC drops the call as idle.
  [[gnu::always_inline]] void prefetch(std::uint32_t number) const {
    const std::size_t page = number / page_lines;
    if (page < pages_.size() && pages_[page])
      __builtin_prefetch(&pages_[page]->lines[number % page_lines]);
  }

  bool holds(const Line& line) const { return line.generation >= oldest_; }

  // Makes it the most recently used. One that was absent comes in clean.
  void use(Line& line) {
    if (line.generation == newest_) return;
    if (holds(line)) {
      --sizes_[line.generation - first_counted_];
      line.generation = newest_;
    } else {
      line = {.generation = newest_};
      ++held_;
    }
    if (++sizes_.back() == generation_lines_) begin_generation();
  }

  // Drops lines until the rest fit.
  void evict() {
    if (held_ > capacity_ || made_pages_.size() > most_pages_) drop_oldest();
  }
  void clear();

 private:
  static constexpr std::size_t page_lines = 128;
  struct Page {
    std::array<Line, page_lines> lines;
    std::unique_ptr<std::array<Sectors, page_lines>> sectors;
  };

  void add_page(std::size_t page);
  void begin_generation();
  void drop_oldest();
  void free_unused_pages();

  std::int64_t capacity_;
  std::int32_t generation_lines_;
  std::int64_t held_ = 0;
  bool overflowed_ = false;
  std::uint32_t oldest_ = 1;
  std::uint32_t newest_ = 1;
  std::uint32_t first_counted_ = 1;
  std::vector<std::int32_t> sizes_{0};  // of the generations, from that one on
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::uint32_t> made_pages_;
  std::size_t most_pages_;  // before unused ones are freed
};

}  // namespace npusim
