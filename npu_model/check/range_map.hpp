// A value for each byte of a sparse address space, kept as intervals of equal values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace npusim::check {

// Bytes start with Value{}. Ranges run from `begin` to before `end`.
template <class Value>
class RangeMap {
 public:
  bool empty() const { return pages_.empty(); }

  // Calls visit(begin, end, value) for pieces that make up the range, by rising address.
  template <class Visit>
  void for_each(std::uint64_t begin, std::uint64_t end, const Visit& visit) const {
    for_each_page(begin, end, [&](std::uint64_t base, Offset from, Offset to) {
      const auto page = pages_.find(base / page_bytes);
      if (page == pages_.end()) return visit(base + from, base + to, Value{});
      for (std::size_t i = interval_at(page->second, from); from < to; ++i) {
        const Interval& interval = page->second[i];
        visit(base + from, base + std::min(interval.end, to), interval.value);
        from = interval.end;
      }
    });
  }

  // Gives each piece of the range the value change(begin, value).
  template <class Change>
  void update(std::uint64_t begin, std::uint64_t end, const Change& change) {
    for_each_page(begin, end, [&](std::uint64_t base, Offset from, Offset to) {
      Page& page = pages_[base / page_bytes];
      if (page.empty()) page.push_back({page_bytes});
      const std::size_t first = split(page, from);
      const std::size_t past = split(page, to);
      for (std::size_t i = first; i < past; from = page[i++].end) {
        page[i].value = change(base + from, page[i].value);
      }
      join(page, first == 0 ? 0 : first - 1, std::min(past + 1, page.size()));
    });
  }

  // These two take the time of the intervals, however far apart they lie.
  template <class Visit>
  void for_each_value(const Visit& visit) const {
    for (const auto& [number, page] : pages_) {
      for (const Interval& interval : page) visit(interval.value);
    }
  }
  template <class Change>
  void update_all(const Change& change) {
    for (auto& [number, page] : pages_) {
      for (Interval& interval : page) interval.value = change(interval.value);
      join(page, 0, page.size());
      page.shrink_to_fit();
    }
  }

 private:
  using Offset = std::uint16_t;
  // Small enough that making room for an interval moves little.
  static constexpr Offset page_bytes = 2048;
  struct Interval {
    Offset end = 0;
    Value value{};
  };
  using Page = std::vector<Interval>;

  template <class Visit>
  static void for_each_page(std::uint64_t begin, std::uint64_t end, const Visit& visit) {
    while (begin < end) {
      const std::uint64_t base = begin - begin % page_bytes;
      const std::uint64_t stop = std::min(end, base + page_bytes);
      visit(base, static_cast<Offset>(begin - base), static_cast<Offset>(stop - base));
      begin = stop;
    }
  }

  static std::size_t interval_at(const Page& page, Offset offset) {
    return std::ranges::upper_bound(page, offset, {}, &Interval::end) - page.begin();
  }

  // Makes an interval start at the offset, and returns its index.
  static std::size_t split(Page& page, Offset offset) {
    const std::size_t i = interval_at(page, offset);
    if (offset == (i == 0 ? 0 : page[i - 1].end)) return i;
    page.insert(page.begin() + i, {offset, page[i].value});
    return i + 1;
  }

  static void join(Page& page, std::size_t first, std::size_t past) {
    std::size_t kept = first;
    for (std::size_t i = first + 1; i < past; ++i) {
      if (page[i].value != page[kept].value) ++kept;
      page[kept] = page[i];
    }
    page.erase(page.begin() + kept + 1, page.begin() + past);
  }

  std::unordered_map<std::uint64_t, Page> pages_;
};

}  // namespace npusim::check
