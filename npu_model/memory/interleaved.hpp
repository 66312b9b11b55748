// Equal resources side by side, such as L2's slices or HBM's channels, each with a next-free time.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/units.hpp"

namespace npusim {

// Fractions of a cycle, so that any bandwidth adds up exactly in integers.
using Ticks = std::int64_t;
inline constexpr Ticks ticks_per_cycle = 1 << 12;

inline Ticks ticks_of(double cycles) { return std::llround(cycles * ticks_per_cycle); }
inline Cycles cycles_of(Ticks ticks) { return ceil_div(ticks, ticks_per_cycle); }

// Cycles in which `bytes` pass at this rate.
inline double transfer_cycles(double bytes, double gb_per_s, double clock_mhz) {
  return bytes * clock_mhz / (gb_per_s * 1000);
}

// Which resource a line belongs to.
struct Interleaving {
  int bits = 1;
  std::uint64_t mask = 0;

  // Folding the upper bits in spreads strides of a power of two, and keeps neighbours apart.
  std::size_t index_of(std::uint64_t line) const {
    line ^= line >> 2 * bits;
    return (line ^ line >> bits) & mask;
  }
};

class Interleaved {
 public:
  // `count` is a power of two.
  explicit Interleaved(std::int64_t count)
      : free_at_(count),
        interleaving_{std::max(1, std::countr_zero(free_at_.size())), free_at_.size() - 1} {}

  const Interleaving& interleaving() const { return interleaving_; }
  std::size_t size() const { return free_at_.size(); }
  Ticks free_at(std::size_t index) const { return free_at_[index]; }

  // Queues work behind that one's backlog, and returns when it ends.
  Ticks occupy(std::size_t index, Ticks now, Ticks service) {
    return free_at_[index] = std::max(free_at_[index], now) + service;
  }

  // The share of all resources that this much work amounts to.
  double mean_cycles(Ticks service) const {
    return static_cast<double>(service) / ticks_per_cycle / static_cast<double>(free_at_.size());
  }

  void reset() { std::ranges::fill(free_at_, 0); }

 private:
  std::vector<Ticks> free_at_;
  Interleaving interleaving_;
};

}  // namespace npusim
