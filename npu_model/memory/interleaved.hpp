// Equal resources side by side, such as L2's slices or HBM's channels, each with a next-free time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/units.hpp"
#include "npu_model/memory/request.hpp"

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
  std::uint32_t mask = 0;

  // Folding the upper bits in spreads strides of a power of two, and keeps neighbours apart.
  auto index_of(auto line) const {
    line ^= line >> 2 * bits;
    return (line ^ line >> bits) & mask;
  }

  // Calls visit(index) for each line, in order.
  [[gnu::always_inline]] void for_each_index(LineRun lines, const auto& visit) const {
    if (lines.count == 1) return visit(index_of(lines.first));
    using Four [[gnu::vector_size(16)]] = std::uint32_t;
    constexpr std::uint32_t group = 16;
    std::uint32_t done = 0;
    for (; done + group <= lines.count; done += group) {
      std::array<std::uint32_t, group> indices;
      Four numbers{lines[done], lines[done + 1], lines[done + 2], lines[done + 3]};
#pragma GCC unroll 4
      for (std::uint32_t n = 0; n < group; n += 4, numbers += 4 * lines.step) {
        const Four four = index_of(numbers);
        std::memcpy(&indices[n], &four, sizeof(four));
      }
      // Reading them back is quicker than taking each out of its register.
      asm("" : "+m"(indices));
#pragma GCC unroll 16
      for (const std::uint32_t index : indices) visit(index);
    }
    for (; done < lines.count; ++done) visit(index_of(lines[done]));
  }
};

// Queues work behind a resource's backlog, and returns when it ends.
inline Ticks occupy(Ticks& free_at, Ticks now, Ticks service) {
  return free_at = std::max(free_at, now) + service;
}

class Interleaved {
 public:
  // `count` is a power of two.
  explicit Interleaved(std::int64_t count)
      : free_at_(count),
        mean_cycles_per_tick_(1 / static_cast<double>(ticks_per_cycle * count)),
        interleaving_{std::max(1, std::countr_zero(free_at_.size())),
                      static_cast<std::uint32_t>(count - 1)} {}

  Interleaving interleaving() const { return interleaving_; }
  std::size_t size() const { return free_at_.size(); }
  Ticks* free_times() { return free_at_.data(); }

  // The share of all resources that this much work amounts to.
  double mean_cycles(Ticks service) const {
    return static_cast<double>(service) * mean_cycles_per_tick_;
  }

  void reset() { std::ranges::fill(free_at_, 0); }

 private:
  std::vector<Ticks> free_at_;
  double mean_cycles_per_tick_;
  Interleaving interleaving_;
};

}  // namespace npusim
