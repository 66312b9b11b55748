// L2's slices, which serve requests side by side, whether or not their lines are there.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "npu_model/memory/interleaved.hpp"
#include "npu_model/memory/l2_geometry.hpp"
#include "npu_model/memory/memory_port.hpp"

namespace npusim {

class L2Slices {
 public:
  // What a chunk comes to.
  struct Passage {
    Ticks done = 0;
    Ticks busy = 0;
    std::int64_t requests = 0;
    std::int64_t bytes = 0;
    std::int64_t bursts = 0;
    std::int64_t sectors = 0;
  };

  explicit L2Slices(const Chip& chip);

  void reset();
  double mean_cycles(Ticks busy) const { return slices_.mean_cycles(busy); }

  // Returns when the last request is done.
  Cycles serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now);
  // Calls announce(line) with the first line of each run, early enough for a prefetch.
  template <RequestKind Kind, bool Singles, class Announce>
  Passage serve(const Chunk& chunk, Cycles now, const Announce& announce);

 private:
  // The last request that a slice took, as one word. Its line is the lower half.
  using Visit = std::uint64_t;

  L2Geometry geometry_;
  Interleaved slices_;
  std::vector<Visit> last_visits_;
  Ticks sector_ticks_;
  Ticks partial_write_ticks_;
  Ticks turn_ticks_;
  Ticks latency_ticks_;
};

// This is the simulator's hottest loop. It is not inlined, and works on copies of members, so that
// what it needs stays in registers.
template <RequestKind Kind, bool Singles, class Announce>
[[gnu::noinline]] L2Slices::Passage L2Slices::serve(const Chunk& chunk, Cycles now,
                                                    const Announce& announce) {
  constexpr Visit took_turn = Visit{1} << 63;
  const Ticks ticks = now * ticks_per_cycle;
  const Ticks sector_ticks = sector_ticks_;
  const std::uint64_t sector_mask = geometry_.sector_mask();
  const L2Geometry geometry = geometry_;
  const Interleaving interleaving = slices_.interleaving();
  Ticks* const free_at = slices_.free_times();
  Visit* const visits = last_visits_.data();
  const Visit visitor = static_cast<Visit>(chunk.port->number() + 1) << 32;
  Ticks done = ticks;
  Ticks extra = 0;
  std::int64_t requests = 0;
  std::int64_t bytes = 0;
  std::int64_t bursts = 0;
  std::int64_t all_sectors = 0;
  for (const RequestRun& run : chunk.requests) {
    const LineRun lines = geometry.lines_of<Singles>(run);
    announce(lines.first);
    const auto sectors = static_cast<std::int64_t>(
        ((run.address & sector_mask) + run.bytes + sector_mask) >> geometry.sector_bits);
    Ticks service = sectors * sector_ticks;
    if (is_write(Kind) && (run.address | run.bytes) % isa::block_bytes != 0) {
      service += partial_write_ticks_;
      extra += lines.count * partial_write_ticks_;
    }
    requests += lines.count;
    bytes += std::int64_t{lines.count} * run.bytes;
    bursts += run.bursts;
    all_sectors += lines.count * sectors;
    Visit visit = visitor | lines.first;
    interleaving.for_each_index(lines, [&](std::size_t slice) __attribute__((always_inline)) {
      Ticks start = std::max(free_at[slice], ticks);
      if constexpr (is_core_load(Kind) || is_scalar(Kind)) {
        // It takes a turn if another core is still being answered from the same line. A core's
        // further requests ride on that turn, but not the rows of a LoadMatrix: in four measured
        // products with k = 8, loading a few KiB in 16-byte rows takes MTE2 6.5 to 22.5 us.
        const Visit last = std::exchange(visits[slice], visit);
        if (static_cast<std::uint32_t>(last) == static_cast<std::uint32_t>(visit)) [[unlikely]] {
          const bool rides = (Kind == RequestKind::matrix_load ? last : last & ~took_turn) == visit;
          if (last != 0 && !rides && free_at[slice] > ticks - latency_ticks_) {
            visits[slice] |= took_turn;
            const Ticks longer = std::max<Ticks>(turn_ticks_ - service, 0);
            start += longer;
            extra += longer;
          }
        }
        visit += lines.step;
      }
      done = std::max(done, free_at[slice] = start + service);
    });
  }
  return {done, all_sectors * sector_ticks + extra, requests, bytes, bursts, all_sectors};
}

}  // namespace npusim
