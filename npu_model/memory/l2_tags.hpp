// L2's tags: which lines it holds, and which of them are dirty. The oldest line of a set leaves.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/units.hpp"
#include "npu_model/memory/mapped_pages.hpp"

namespace npusim {

class L2Tags {
 public:
  // Twelve ways and their state fill one cache line of the host.
  static constexpr std::size_t ways = 12;
  static constexpr int absent = -1;

  struct alignas(64) Set {
    std::array<std::uint32_t, ways> tags;  // line + 1, or 0
    // When the newest line can next be used: a fetch, or another core's scalar access, holds it.
    Cycles newest_ready;
    std::uint32_t epoch;
    std::uint16_t dirty;
    std::uint8_t newest;

    int find(std::uint32_t line) const {
      // A line is in one way at most, so the matches' way numbers, counted from 1, can be added.
      using Four [[gnu::vector_size(16)]] = std::uint32_t;
      std::array<Four, ways / 4> groups;
      std::memcpy(groups.data(), tags.data(), sizeof(groups));
      const Four sum = ((groups[0] == line + 1) & Four{1, 2, 3, 4}) |
                       ((groups[1] == line + 1) & Four{5, 6, 7, 8}) |
                       ((groups[2] == line + 1) & Four{9, 10, 11, 12});
      return static_cast<int>(sum[0] | sum[1] | sum[2] | sum[3]) - 1;
    }

    // Makes the line the newest. Returns the line that left plus 1 if that was dirty, or 0.
    std::uint32_t insert(std::uint32_t line) {
      newest = newest + 1 == ways ? 0 : newest + 1;
      const std::uint32_t written_back = (dirty >> newest & 1) != 0 ? tags[newest] : 0;
      dirty &= ~(1U << newest);
      tags[newest] = line + 1;
      newest_ready = 0;
      return written_back;
    }

    void mark_dirty(int way) { dirty |= 1U << way; }
    void mark_clean(int way) { dirty &= ~(1U << way); }
  };

  explicit L2Tags(std::int64_t lines)
      : set_count_(std::max<std::uint64_t>(1, lines / ways)),
        reciprocal_(~std::uint64_t{0} / set_count_ + 1),
        index_bits_(std::bit_width(set_count_ - 1)),
        pages_(static_cast<std::int64_t>(set_count_ * sizeof(Set)), MappedPages::PageSize::huge) {}

  static std::int64_t host_bytes(std::int64_t lines) {
    return static_cast<std::int64_t>(lines / ways * sizeof(Set));
  }

  std::int64_t lines() const { return static_cast<std::int64_t>(set_count_ * ways); }

  Set& set_of(std::uint32_t line) { return open(locate(line)); }

  // The same in two steps, so that the host can fetch a whole chunk's sets at once.
  Set* locate(std::uint32_t line) {
    Set* set = reinterpret_cast<Set*>(pages_.data()) + index_of(line);
    __builtin_prefetch(set);
    return set;
  }
  Set& open(Set* set) const {
    if (set->epoch != epoch_) *set = Set{.epoch = epoch_};
    return *set;
  }

  // Sets of an older epoch count as empty, so this takes no time.
  void clear() { ++epoch_; }

 private:
  // Neighbouring lines fill the sets evenly; the upper bits skew large strides across them.
  std::uint64_t index_of(std::uint32_t line) const {
    const std::uint32_t skewed = line + (line >> index_bits_) * 67;
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>(Wide{reciprocal_ * skewed} * set_count_ >> 64);  // modulo
  }

  std::uint64_t set_count_;
  std::uint64_t reciprocal_;
  int index_bits_;
  std::uint32_t epoch_ = 0;
  MappedPages pages_;
};

}  // namespace npusim
