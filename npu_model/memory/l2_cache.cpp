#include "npu_model/memory/l2_cache.hpp"

#include <bit>
#include <utility>

namespace npusim {
namespace {

int log2_of(std::int64_t power_of_two) {
  return std::countr_zero(static_cast<std::uint64_t>(power_of_two));
}

constexpr bool is_scalar(RequestKind kind) {
  return kind == RequestKind::scalar_read || kind == RequestKind::scalar_write;
}

constexpr bool is_core_load(RequestKind kind) {
  return kind == RequestKind::load || kind == RequestKind::matrix_load ||
         kind == RequestKind::passing_load;
}

}  // namespace

L2Cache::L2Cache(const Environment& environment)
    : environment_(environment),
      hbm_(environment.chip),
      line_bits_(log2_of(environment.chip.l2_line_bytes)),
      sector_bits_(log2_of(environment.chip.l2_sector_bytes)),
      sectored_(environment.chip.l2_sectored),
      lines_(static_cast<std::int64_t>(environment.chip.l2_mib * mib) >> line_bits_, sectored_),
      slices_(environment.chip.l2_slices),
      last_visits_(environment.chip.l2_slices) {
  const Chip& chip = environment.chip;
  sector_ticks_ = ticks_of(transfer_cycles(static_cast<double>(chip.l2_slices << sector_bits_),
                                           chip.l2_gb_per_s, chip.clock_mhz));
  partial_write_ticks_ = ticks_of(chip.l2_partial_write_ns * chip.clock_mhz / 1000);
  turn_ticks_ = ticks_of(chip.l2_turn_ns * chip.clock_mhz / 1000);
  latency_ = chip.cycles_in_ns(chip.l2_latency_ns);
  hbm_latency_ = chip.cycles_in_ns(chip.hbm_latency_ns);
}

void L2Cache::reset() {
  hbm_.reset();
  lines_.clear();
  slices_.reset();
  std::ranges::fill(last_visits_, Visit{});
  stored_bytes_ = last_arrival_ = 0;
}

void L2Cache::warm(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0) return;
  const std::int64_t end = std::int64_t{line_of(raw(address + (bytes - 1)))} + 1;
  const std::int64_t first = std::max<std::int64_t>(line_of(raw(address)), end - lines_.capacity());
  const LineRun all{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end - first)};
  for (std::uint32_t done = 0; done < all.count;) {
    done += lines_.use_alike<true, true>({all[done], all.count - done}).count;
  }
  for (std::uint32_t n = 0; sectored_ && n < all.count; ++n) lines_.sectors_of(all[n]) = {~0U, ~0U};
  lines_.evict();
}

// Code and arguments are not spread over the slices. They all lie in the last, so the turns at
// successive lines add up, and tensor data in that slice waits behind them.
Cycles L2Cache::serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now) {
  std::int64_t requests = 0;
  for (const RequestRun& run : chunk.requests) requests += run.count;
  const Ticks service = requests * turn_ticks_;
  turns.requests += requests;
  turns.cycles += service / ticks_per_cycle;
  last_visits_.back() = {};
  return cycles_of(
             occupy(slices_.free_times()[slices_.size() - 1], now * ticks_per_cycle, service)) +
         latency_;
}

// The two loops over a chunk are the simulator's hottest. Each is a function of its own and works
// on copies of members, so that what it needs stays in registers.
template <RequestKind Kind>
[[gnu::noinline]] L2Cache::Passage L2Cache::occupy_slices(const Chunk& chunk, Cycles now) {
  constexpr Visit took_turn = Visit{1} << 63;
  const Ticks ticks = now * ticks_per_cycle;
  const Ticks sector_ticks = sector_ticks_;
  const std::uint64_t sector_mask = (std::uint64_t{1} << sector_bits_) - 1;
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
    const LineRun lines = lines_of(run);
    lines_.prefetch(lines.first);
    const auto sectors = static_cast<std::int64_t>(
        ((run.address & sector_mask) + run.bytes + sector_mask) >> sector_bits_);
    Ticks service = sectors * sector_ticks;
    if (is_write(Kind) && (run.address | run.bytes) % isa::block_bytes != 0) {
      service += partial_write_ticks_;
      extra += run.count * partial_write_ticks_;
    }
    requests += run.count;
    bytes += std::int64_t{run.count} * run.bytes;
    bursts += run.bursts;
    all_sectors += run.count * sectors;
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
          if (last != 0 && !rides && free_at[slice] > ticks - latency_ * ticks_per_cycle) {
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

// Returns those of the request's sectors that were absent, or for a write, not dirty.
std::uint32_t L2Cache::take_sectors(const RequestRun& run, std::uint32_t line, bool write,
                                    bool was_held, bool is_held) {
  const std::uint64_t offset = run.address & ((std::uint64_t{1} << line_bits_) - 1);
  const auto asked =
      static_cast<std::uint32_t>((std::uint64_t{2} << ((offset + run.bytes - 1) >> sector_bits_)) -
                                 (std::uint64_t{1} << (offset >> sector_bits_)));
  if (!is_held) return asked;
  L2Lines::Sectors& sectors = lines_.sectors_of(line);
  if (!was_held) sectors = {};
  const std::uint32_t lacking = asked & ~(write ? sectors.dirty : sectors.present);
  sectors.present |= asked;
  if (write) sectors.dirty |= asked;
  return lacking;
}

template <RequestKind Kind, bool Sectored>
[[gnu::noinline]] L2Cache::Findings L2Cache::look_up(std::span<const RequestRun> runs, Cycles now) {
  constexpr bool write = is_write(Kind);
  constexpr bool allocates = Kind != RequestKind::passing_load &&
                             Kind != RequestKind::passing_read &&
                             Kind != RequestKind::passing_write;
  // The older line that makes way for a dirty one is not known, so it takes this one's channel.
  const bool reaches_hbm =
      !write || !allocates || !environment_.options.idle_chip || lines_.has_overflowed();
  const std::uint64_t sector_mask = (std::uint64_t{1} << sector_bits_) - 1;
  const Cycles furthest_arrival = last_arrival_ - now;
  Cycles longest_wait = 0;
  std::int64_t misses = 0;
  std::int64_t fills = 0;
  std::size_t transfers = 0;
  bool unaligned = false;  // the burst started inside a sector, and has not paid for that yet

  // Takes the run's lines from that one on, as far as they are alike, and returns how many.
  const auto take = [&](const RequestRun& run, std::uint32_t from,
                        LineRun lines) __attribute__((always_inline)) {
    const auto [was, count, entry] = lines_.use_alike<allocates, write>(lines);
    const bool held = lines_.holds(was);
    const Cycles ahead = was.arrives() - static_cast<std::uint32_t>(now);
    if (held && ahead <= furthest_arrival && was.arrives() != 0) {
      longest_wait = std::max(longest_wait, ahead);
    }
    for (std::uint32_t n = 0; n < (Sectored ? count : 1); ++n) {
      const LineRun alike{lines[n], Sectored ? 1 : count, lines.step};
      // What they must fetch, or make dirty: a bit for each sector, or one for the whole line.
      std::uint32_t lacking = write ? !(held && was.dirty()) : !held;
      if (Sectored) lacking = take_sectors(run, alike.first, write, held, held || allocates);
      if (is_core_load(Kind) && from + n < run.bursts) unaligned = (run.address & sector_mask) != 0;
      if (!held || (!write && lacking != 0)) misses += alike.count;
      if (lacking == 0 || !reaches_hbm) continue;
      const auto first = static_cast<std::uint16_t>(Sectored ? std::countr_zero(lacking) : 0);
      const auto each = static_cast<std::uint16_t>(Sectored ? std::bit_width(lacking) - first : 1);
      if (!write) fetching_[transfers] = entry + std::size_t{n} * lines.step;
      transfers_[transfers++] = {alike, std::exchange(unaligned, false), first, each};
      fills += std::int64_t{alike.count} * each;
    }
    return count;
  };
  for (const RequestRun& run : runs) {
    const LineRun all = lines_of(run);
    if (all.count == 1) {
      take(run, 0, {all.first});  // the compiler then drops the loops
      continue;
    }
    for (std::uint32_t done = 0; done < all.count;) {
      // Within one burst, only the first line that is fetched pays for an unaligned start.
      const std::uint32_t most = unaligned && run.bursts == 0 ? 1 : all.count - done;
      done += take(run, done, {all[done], most, all.step});
    }
  }
  return {longest_wait, misses, fills, transfers};
}

Cycles L2Cache::fetch(std::size_t transfers, TaskRecord& task, Cycles now) {
  const Cycles done = hbm_.read(std::span(transfers_).first(transfers), task, now);
  for (std::size_t run = 0; run < transfers; ++run) {
    const LineRun lines = transfers_[run].lines;
    L2Lines::Line* const entries = fetching_[run];
    for (std::size_t at = 0; at < std::size_t{lines.count} * lines.step; at += lines.step) {
      entries[at].set_arrival(done);
    }
  }
  last_arrival_ = std::max(last_arrival_, done);
  return done;
}

// Returns whether the chunk has anything to wait for there.
bool L2Cache::go_outside(const Chunk& chunk, std::size_t transfers, Cycles in_slices,
                         MemoryEvent event) {
  const OutsideMemory::Wait wait =
      outside_->send(std::span(transfers_).first(transfers), event.write);
  for (const RequestRun& run : chunk.requests) {
    for (std::uint32_t n = 0; n < run.count; ++n) outside_->join_fetch(wait, lines_of(run)[n]);
  }
  return outside_->await(wait, *chunk.task,
                         [this, event, &task = *chunk.task, &port = *chunk.port,
                          ticket = chunk.ticket, in_slices](Cycles unqueued) {
                           const Cycles served = std::max(in_slices, environment_.clock.now());
                           const Cycles end =
                               conclude(task, event.start, std::max(in_slices, unqueued), served);
                           announce(event, end);
                           port.answer(ticket, end);
                         });
}

// Returns when the answer reaches the core. Had HBM's queues been empty, it would have been served
// at `unqueued`.
inline Cycles L2Cache::conclude(TaskRecord& task, Cycles start, Cycles unqueued,
                                Cycles served) const {
  task.round_trip_cycles += served + latency_ - start;
  task.hbm_queue_cycles += std::max<Cycles>(served - unqueued, 0);
  return served + latency_;
}

void L2Cache::announce(MemoryEvent event, Cycles end) const {
  event.end = end;
  event.horizon = outside_ != nullptr ? outside_->oldest_wait() : event.start;
  environment_.tell(&ChipObserver::memory_served, event);
}

template <RequestKind Kind>
Cycles L2Cache::serve_tensor_data(const Chunk& chunk, Cycles now) {
  constexpr bool write = is_write(Kind);
  TaskRecord& task = *chunk.task;
  const Passage passage = occupy_slices<Kind>(chunk, now);
  if (passage.requests > std::ssize(fetching_)) {
    fetching_.resize(passage.requests);
    transfers_.resize(passage.requests);
  }
  const Findings found = sectored_ ? look_up<Kind, true>(chunk.requests, now)
                                   : look_up<Kind, false>(chunk.requests, now);
  // The core's next chunk most likely goes on from here, and other cores come first.
  if (const LineRun last = lines_of(chunk.requests.back()); last.count > 1) {
    lines_.prefetch(LineRun{last[last.count], last.count, last.step});
  }

  const std::int64_t l2_bytes = is_scalar(Kind) ? 0 : passage.sectors << sector_bits_;
  const std::int64_t hbm_bytes = found.fills * environment_.chip.fill_bytes();
  Traffic& traffic = write ? task.writes : task.reads;
  traffic.hbm_bytes += hbm_bytes;
  if (write) stored_bytes_ += passage.bytes;
  if (!is_scalar(Kind)) {
    traffic.bytes += passage.bytes;
    traffic.bursts += passage.bursts;
    traffic.requests += passage.requests;
    traffic.l2_bytes += l2_bytes;
    traffic.l2_hits += passage.requests - found.misses;
  }
  task.l2_busy_cycles += slices_.mean_cycles(passage.busy);
  const auto event = [&] {
    return MemoryEvent{.start = now,
                       .write = write,
                       .l2_bytes = l2_bytes,
                       .hbm_read_bytes = write ? 0 : hbm_bytes,
                       .hbm_write_bytes = write ? hbm_bytes : 0};
  };

  const Cycles in_slices = std::max(cycles_of(passage.done), now + found.longest_wait);
  Cycles unqueued = in_slices;
  Cycles served = in_slices;
  if (found.transfers > 0) {
    if (!write) unqueued = std::max(in_slices, now + hbm_latency_);
    if (outside_ == nullptr) {
      const std::span runs(transfers_.data(), found.transfers);
      served =
          std::max(served, write ? hbm_.write(runs, task, now) : fetch(runs.size(), task, now));
    }
  }
  lines_.evict();
  if (outside_ != nullptr && go_outside(chunk, found.transfers, in_slices, event())) return later;
  const Cycles end = conclude(task, now, unqueued, served);
  if (!environment_.observers.empty()) announce(event(), end);
  return end;
}

Cycles L2Cache::serve(const Chunk& chunk) {
  const Cycles now = environment_.clock.now();
  using enum RequestKind;
  switch (chunk.kind) {
    case code_fetch: return serve_launch_data(chunk, chunk.task->code_turns, now);
    case argument_read: return serve_launch_data(chunk, chunk.task->argument_turns, now);
    case matrix_load: return serve_tensor_data<matrix_load>(chunk, now);
    case store: return serve_tensor_data<store>(chunk, now);
    case scalar_read: return serve_tensor_data<scalar_read>(chunk, now);
    case scalar_write: return serve_tensor_data<scalar_write>(chunk, now);
    case passing_load: return serve_tensor_data<passing_load>(chunk, now);
    case passing_read: return serve_tensor_data<passing_read>(chunk, now);
    case passing_write: return serve_tensor_data<passing_write>(chunk, now);
    case load: break;
  }
  return serve_tensor_data<load>(chunk, now);
}

}  // namespace npusim
