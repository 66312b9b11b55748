// Which lines L2 holds. Any line may lie anywhere, and those that were used longest ago leave, so
// neither an address nor a little more capacity can change what stays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "npu_model/memory/mapped_pages.hpp"
#include "npu_model/memory/request.hpp"

namespace npusim {

// Uses are counted off into generations, and the lines of the oldest generation leave together.
// That keeps a look-up to one table entry.
class L2Lines {
 public:
  // One word, so that lines are compared and set at once.
  class Line {
   public:
    // Of its last use.
    std::uint32_t generation() const { return static_cast<std::uint32_t>(bits_ >> 33); }
    bool dirty() const { return (bits_ & dirty_bit) != 0; }
    // The low bits of the cycle at which its fetch ends, or 0.
    std::uint32_t arrives() const { return static_cast<std::uint32_t>(bits_); }

    void set_generation(std::uint64_t to) { bits_ = to << 33 | (bits_ & (2 * dirty_bit - 1)); }
    void set_dirty() { bits_ |= dirty_bit; }
    void set_arrival(Cycles at) { bits_ = (bits_ & -dirty_bit) | static_cast<std::uint32_t>(at); }

    // One state, or all those of some generations.
    class Range {
     public:
      explicit Range(Line only) : first_(only.bits_), count_(1) {}
      static Range before(std::uint64_t generation) { return {0, generation << 33}; }
      bool has(Line line) const { return line.bits_ - first_ < count_; }

     private:
      Range(std::uint64_t first, std::uint64_t count) : first_(first), count_(count) {}
      std::uint64_t first_;
      std::uint64_t count_;
    };

   private:
    static constexpr std::uint64_t dirty_bit = std::uint64_t{1} << 32;
    std::uint64_t bits_ = 0;
  };

  // The fetches that are under way end between these two cycles.
  struct Fetches {
    Cycles now = 0;
    Cycles last_arrival = 0;

    Cycles wait_for(Line line) const {
      const Cycles ahead = line.arrives() - static_cast<std::uint32_t>(now);
      return line.arrives() != 0 && ahead <= last_arrival - now ? ahead : 0;
    }
  };

  // A bit for each sector, where they come and go singly. It holds only while the line does.
  struct Sectors {
    std::uint32_t present = 0;
    std::uint32_t dirty = 0;
  };

  L2Lines(std::int64_t capacity, bool sectored);
  static std::int64_t host_bytes(std::int64_t capacity, bool sectored);

  std::int64_t capacity() const { return capacity_; }
  bool has_overflowed() const { return overflowed_; }

  bool holds(const Line& line) const { return line.generation() >= oldest_; }

  // These bring entries that exist into the host's cache. Unless inlined, GCC drops the calls.
  [[gnu::always_inline]] void prefetch(std::uint32_t number) const {
    const std::size_t page = number / page_lines;
    if (page >= pages_.size() || pages_[page] == nullptr) return;
    __builtin_prefetch(pages_[page] + number % page_lines);
  }
  [[gnu::always_inline]] void prefetch(LineRun lines) const {
    const std::uint32_t skip = lines.step == 1 ? 64 / sizeof(Line) : 1;
    for (std::uint32_t n = 0; n < lines.count - 1; n += skip) prefetch(lines[n]);
    prefetch(lines[lines.count - 1]);
  }

  struct Alike {
    Line was;
    std::uint32_t count = 0;
  };
  // Takes the first line, and some after it that are in the same state, and makes them the most
  // recently used. Absent ones come in clean, or stay out.
  template <bool BringsIn, bool Dirties>
  [[gnu::always_inline]] Alike use_alike(LineRun lines, Fetches fetches) {
    const std::size_t page = lines.first / page_lines;
    if (page >= pages_.size() || pages_[page] == nullptr) add_page(page);
    Line& first = entry(lines.first);
    const Line was = first;
    const bool held = holds(was);
    if (lines.count == 1 && was.generation() == newest_ && (!Dirties || was.dirty()))
      return {was, 1};
    const bool joins = was.generation() != newest_ && (held || BringsIn);
    Line becomes = held || !BringsIn ? was : Line{};
    if (joins) becomes.set_generation(newest_);
    if (Dirties) becomes.set_dirty();
    // Lines that came by different fetches are alike from now on.
    if (fetches.wait_for(was) == 0) becomes.set_arrival(0);

    first = becomes;
    const std::uint32_t most = joins ? std::min(lines.count, room_in_newest_) : lines.count;
    std::uint32_t count = 1;
    if (lines.count > 1 && lines[most - 1] / page_lines < pages_.size()) {
      Line* const* const pages = pages_.data();
      // Absent lines are alike, whichever generation they were left with.
      const Line::Range alike = held ? Line::Range{was} : Line::Range::before(oldest_);
      for (std::uint32_t number = lines[1]; count < most; ++count, number += lines.step) {
        Line* const entries = pages[number / page_lines];
        if (entries == nullptr || !alike.has(entries[number % page_lines])) break;
        entries[number % page_lines] = becomes;
      }
    }
    if (joins) {
      if (held) {
        sizes_[was.generation() - first_counted_] -= count;
      } else {
        held_ += count;
      }
      room_in_newest_ -= count;
      if (room_in_newest_ == 0) begin_generation();
    }
    return {was, count};
  }

  // These two are for lines that have been used since the last call of `evict`.
  Line& entry(std::uint32_t number) { return pages_[number / page_lines][number % page_lines]; }
  Sectors& sectors_of(std::uint32_t number) {
    Line* const after_lines = pages_[number / page_lines] + page_lines;
    return reinterpret_cast<Sectors*>(after_lines)[number % page_lines];
  }

  // Drops lines until the rest fit.
  void evict() {
    if (held_ > capacity_ || made_pages_.size() > most_pages_) drop_oldest();
  }
  void clear();

 private:
  // Small, since a strided tensor may have one line in each.
  static constexpr std::size_t page_lines = 128;

  void add_page(std::size_t page);
  void begin_generation();
  void drop_oldest();
  void free_unused_pages();

  std::int64_t capacity_;
  std::uint32_t generation_lines_;
  std::uint32_t room_in_newest_ = generation_lines_;
  std::int64_t held_ = 0;
  bool overflowed_ = false;
  std::uint32_t oldest_ = 1;
  std::uint32_t newest_ = 1;
  std::uint32_t first_counted_ = 1;
  std::vector<std::uint32_t> sizes_;  // of the generations from that one on, but the newest
  std::vector<Line*> pages_;          // each has its lines, and then their sectors if they have any
  std::vector<std::uint32_t> made_pages_;
  std::size_t most_pages_;  // before unused ones are freed
  std::int64_t page_bytes_;
  std::deque<MappedPages> slabs_;
  std::vector<Line*> spare_pages_;  // all their lines are absent, so they need no clearing
};

}  // namespace npusim
