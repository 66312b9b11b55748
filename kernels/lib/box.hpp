// A box: equal bursts, which are stretches of consecutive bytes, at every point of some nested
// loops, on the two sides of a move.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/shape.hpp"

namespace npusim::kernels {

// Strides count bytes.
struct Loop {
  std::int64_t count = 1;
  std::int64_t src = 0;
  std::int64_t dst = 0;
};

class Box {
 public:
  explicit Box(std::int64_t burst_bytes) : bytes(burst_bytes) {}
  // Kernels make and copy a box for each move, and few have more than three loops.
  Box(const Box& other) : bytes(other.bytes), size_(other.size_) {
    for (std::size_t n = 0; n < size_; ++n) loops_[n] = other.loops_[n];
  }
  Box& operator=(const Box&) = default;

  std::span<const Loop> loops() const { return {loops_.data(), size_}; }
  std::int64_t bursts() const;

  // A loop of one turn is dropped.
  void add(const Loop& loop) {
    if (loop.count != 1) loops_.at(size_++) = loop;
  }
  // These remove a loop and return it. Where there is none, they return a loop of one turn.
  Loop take(std::size_t index);
  Loop take_longest();

  // The same move with bursts of one element; what was a burst is the first loop.
  Box in_elements(std::int64_t size) const;
  // The move back.
  Box reversed() const;

  // Orders the loops by destination stride, and joins those that continue the burst or each other.
  void merge();

  // Calls visit(src_offset, dst_offset) for each burst, turning the first loop fastest.
  template <class Visit>
  void for_each(const Visit& visit) const {
    walk(size_, 0, 0, visit);
  }

  // Calls visit(src_offset, dst_offset, count) for pieces of at most `limit` turns of `along`, at
  // each point of the box.
  template <class Visit>
  void for_each_piece(const Loop& along, std::int64_t limit, const Visit& visit) const {
    for_each([&](std::int64_t src, std::int64_t dst) {
      for (std::int64_t at = 0; at < along.count; at += limit) {
        visit(src + at * along.src, dst + at * along.dst, std::min(limit, along.count - at));
      }
    });
  }

  std::int64_t bytes;

 private:
  template <class Visit>
  void walk(std::size_t depth, std::int64_t src, std::int64_t dst, const Visit& visit) const {
    if (depth == 0) return visit(src, dst);
    const Loop& loop = loops_[depth - 1];
    for (std::int64_t at = 0; at < loop.count; ++at) {
      walk(depth - 1, src + at * loop.src, dst + at * loop.dst, visit);
    }
  }

  std::size_t size_ = 0;
  union {  // so that those beyond `size_` are not set up
    std::array<Loop, max_rank + 3> loops_;
  };
};

}  // namespace npusim::kernels
