#include "npu_model/memory/l2_cache.hpp"

#include <bit>
#include <utility>

namespace npusim {

L2Cache::L2Cache(const Environment& environment)
    : environment_(environment),
      hbm_(environment.chip),
      geometry_(environment.chip),
      sectored_(environment.chip.l2_sectored),
      lines_(static_cast<std::int64_t>(environment.chip.l2_mib * mib) >> geometry_.line_bits,
             sectored_),
      slices_(environment.chip),
      latency_(environment.chip.cycles_in_ns(environment.chip.l2_latency_ns)),
      hbm_latency_(environment.chip.cycles_in_ns(environment.chip.hbm_latency_ns)) {}

void L2Cache::reset() {
  hbm_.reset();
  lines_.clear();
  slices_.reset();
  stored_bytes_ = last_arrival_ = 0;
}

void L2Cache::warm(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0) return;
  const std::int64_t end = std::int64_t{geometry_.line_of(raw(address + (bytes - 1)))} + 1;
  const std::int64_t first =
      std::max<std::int64_t>(geometry_.line_of(raw(address)), end - lines_.capacity());
  const LineRun all{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end - first)};
  for (std::uint32_t done = 0; done < all.count;) {
    done += lines_
                .use_alike<true, true>({all[done], all.count - done},
                                       {environment_.clock.now(), last_arrival_})
                .count;
  }
  for (std::uint32_t n = 0; sectored_ && n < all.count; ++n) lines_.sectors_of(all[n]) = {~0U, ~0U};
  lines_.evict();
}

// Returns those of the request's sectors that were absent, or for a write, not dirty.
std::uint32_t L2Cache::take_sectors(const RequestRun& run, std::uint32_t line, bool write,
                                    bool was_held, bool is_held) {
  const std::uint32_t asked = geometry_.sectors_of(run);
  if (!is_held) return asked;
  L2Lines::Sectors& sectors = lines_.sectors_of(line);
  if (!was_held) sectors = {};
  const std::uint32_t lacking = asked & ~(write ? sectors.dirty : sectors.present);
  sectors.present |= asked;
  if (write) sectors.dirty |= asked;
  return lacking;
}

// As hot as the slices' loop, and kept apart for the same reason.
template <RequestKind Kind, bool Sectored, bool Singles>
[[gnu::noinline]] L2Cache::Findings L2Cache::look_up(std::span<const RequestRun> runs, Cycles now) {
  constexpr bool write = is_write(Kind);
  constexpr bool allocates = Kind != RequestKind::passing_load &&
                             Kind != RequestKind::passing_read &&
                             Kind != RequestKind::passing_write;
  // The older line that makes way for a dirty one is not known, so it takes this one's channel.
  const bool reaches_hbm =
      !write || !allocates || !environment_.options.idle_chip || lines_.has_overflowed();
  const std::uint64_t sector_mask = geometry_.sector_mask();
  const L2Lines::Fetches fetches{now, last_arrival_};
  Cycles longest_wait = 0;
  std::int64_t misses = 0;
  std::int64_t fills = 0;
  std::size_t transfers = 0;
  bool unaligned = false;  // the burst started inside a sector, and has not paid for that yet

  // Takes the run's lines from that one on, as far as they are alike, and returns how many.
  const auto take = [&](const RequestRun& run, std::uint32_t from,
                        LineRun lines) __attribute__((always_inline)) {
    const auto [was, count] = lines_.use_alike<allocates, write>(lines, fetches);
    const bool held = lines_.holds(was);
    if (held) longest_wait = std::max(longest_wait, fetches.wait_for(was));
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
      transfers_[transfers++] = {alike, std::exchange(unaligned, false), first, each};
      fills += std::int64_t{alike.count} * each;
    }
    return count;
  };
  for (const RequestRun& run : runs) {
    const LineRun all = geometry_.lines_of<Singles>(run);
    if (all.count == 1) {
      take(run, 0, {all.first});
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
  const std::span runs(transfers_.data(), transfers);
  const Cycles done = hbm_.read(runs, task, now);
  for (const TransferRun& run : runs) {
    const LineRun lines = run.lines;
    for (std::uint32_t n = 0; n < lines.count; ++n) lines_.entry(lines[n]).set_arrival(done);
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
    for (std::uint32_t n = 0; n < run.count; ++n)
      outside_->join_fetch(wait, geometry_.lines_of(run)[n]);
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
  const auto prefetch = [this](std::uint32_t line) { lines_.prefetch(line); };
  const L2Slices::Passage passage = chunk.singles
                                        ? slices_.serve<Kind, true>(chunk, now, prefetch)
                                        : slices_.serve<Kind, false>(chunk, now, prefetch);
  if (passage.requests > std::ssize(transfers_)) transfers_.resize(passage.requests);
  const Findings found = sectored_       ? look_up<Kind, true, false>(chunk.requests, now)
                         : chunk.singles ? look_up<Kind, false, true>(chunk.requests, now)
                                         : look_up<Kind, false, false>(chunk.requests, now);
  // The core's next chunk most likely goes on from here, and other cores come first.
  if (const LineRun last = geometry_.lines_of(chunk.requests.back()); last.count > 1) {
    lines_.prefetch(LineRun{last[last.count], last.count, last.step});
  }

  const std::int64_t l2_bytes = is_scalar(Kind) ? 0 : passage.sectors << geometry_.sector_bits;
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
    case code_fetch:
      return slices_.serve_launch_data(chunk, chunk.task->code_turns, now) + latency_;
    case argument_read:
      return slices_.serve_launch_data(chunk, chunk.task->argument_turns, now) + latency_;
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
