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

std::uint32_t line_of(std::uint64_t address, int line_bits) {
  return static_cast<std::uint32_t>((address - raw(abi::memory_base)) >> line_bits);
}

// From the first of these sectors to the last.
LineTransfer transfer_of(std::uint32_t line, std::uint32_t sectors, bool write, bool unaligned) {
  const int first = std::countr_zero(sectors);
  return {line, write, unaligned, static_cast<std::uint8_t>(first),
          static_cast<std::uint8_t>(std::bit_width(sectors) - first)};
}

}  // namespace

L2Cache::L2Cache(const Environment& environment)
    : environment_(environment),
      hbm_(environment.chip),
      line_bits_(log2_of(environment.chip.l2_line_bytes)),
      sector_bits_(log2_of(environment.chip.l2_sector_bytes)),
      sectored_(environment.chip.l2_sectored),
      lines_(static_cast<std::int64_t>(environment.chip.l2_mib * mib) >> line_bits_),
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
  last_arrival_ = 0;
}

void L2Cache::warm(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0) return;
  const std::int64_t end = std::int64_t{line_of(raw(address + (bytes - 1)), line_bits_)} + 1;
  const std::int64_t first =
      std::max<std::int64_t>(line_of(raw(address), line_bits_), end - lines_.capacity());
  for (std::int64_t number = first; number < end; ++number) {
    L2Lines::Line& line = lines_.at(static_cast<std::uint32_t>(number));
    lines_.use(line);
    line.dirty = 1;
    if (sectored_) lines_.sectors_of(static_cast<std::uint32_t>(number)) = {~0U, ~0U};
  }
  lines_.evict();
}

// Code and arguments are not spread over the slices. They all lie in the last, so the turns at
// successive lines add up, and tensor data in that slice waits behind them.
Cycles L2Cache::serve_launch_data(const Chunk& chunk, Turns& turns, Cycles now) {
  const Ticks service = std::ssize(chunk.requests) * turn_ticks_;
  turns.requests += std::ssize(chunk.requests);
  turns.cycles += service / ticks_per_cycle;
  last_visits_.back() = {};
  return cycles_of(slices_.occupy(slices_.size() - 1, now * ticks_per_cycle, service)) + latency_;
}

// The two loops over a chunk are the simulator's hottest. This one makes no call and works on
// copies of members, so that all it needs stays in registers.
template <RequestKind Kind>
L2Cache::Tally L2Cache::occupy_slices(std::span<const MemoryRequest> requests, int initiator,
                                      Cycles now) {
  constexpr bool shares_lines = is_core_load(Kind) || is_scalar(Kind);
  const Ticks ticks = now * ticks_per_cycle;
  const Ticks answered_by = ticks - latency_ * ticks_per_cycle;
  const Ticks sector_ticks = sector_ticks_;
  const int line_bits = line_bits_;
  const int sector_bits = sector_bits_;
  const std::uint64_t sector_mask = (std::uint64_t{1} << sector_bits) - 1;
  const Interleaving interleaving = slices_.interleaving();
  Ticks done = ticks;
  Ticks busy = 0;
  std::int64_t all_sectors = 0;
  for (const MemoryRequest request : requests) {
    const std::uint32_t number = line_of(request.address, line_bits);
    lines_.prefetch(number);
    const std::size_t slice = interleaving.index_of(number);
    const auto sectors = static_cast<std::int64_t>(
        ((request.address & sector_mask) + request.bytes + sector_mask) >> sector_bits);
    Ticks service = sectors * sector_ticks;
    if (is_write(Kind) && ((request.address | request.bytes) % isa::block_bytes) != 0) {
      service += partial_write_ticks_;
    }
    if constexpr (shares_lines) {
      // It takes a turn if another core is still being answered from the same line. A core's
      // further requests ride on that turn, but not the rows of a LoadMatrix: in four measured
      // products with k = 8, loading a few KiB in 16-byte rows takes MTE2 6.5 to 22.5 us.
      Visit& last = last_visits_[slice];
      const bool takes_turn =
          last.line == number && last.initiator >= 0 &&
          (last.initiator != initiator || (Kind == RequestKind::matrix_load && last.took_turn)) &&
          slices_.free_at(slice) > answered_by;
      last = {number, initiator, takes_turn};
      if (takes_turn) service = std::max(service, turn_ticks_);
    }
    done = std::max(done, slices_.occupy(slice, ticks, service));
    busy += service;
    all_sectors += sectors;
  }
  return {.done = done, .busy = busy, .sectors = all_sectors};
}

// Returns those of the request's sectors that were absent, or for a write, not dirty.
std::uint32_t L2Cache::take_sectors(const MemoryRequest& request, bool write, bool was_held,
                                    bool is_held) {
  const std::uint64_t offset = request.address & ((std::uint64_t{1} << line_bits_) - 1);
  const auto asked = static_cast<std::uint32_t>(
      (std::uint64_t{2} << ((offset + request.bytes - 1) >> sector_bits_)) -
      (std::uint64_t{1} << (offset >> sector_bits_)));
  if (!is_held) return asked;
  L2Lines::Sectors& sectors = lines_.sectors_of(line_of(request.address, line_bits_));
  if (!was_held) sectors = {};
  const std::uint32_t lacking = asked & ~(write ? sectors.dirty : sectors.present);
  sectors.present |= asked;
  if (write) sectors.dirty |= asked;
  return lacking;
}

template <RequestKind Kind>
L2Cache::Tally L2Cache::look_up(std::span<const MemoryRequest> requests, int initiator,
                                Cycles now) {
  constexpr bool write = is_write(Kind);
  constexpr bool allocates = Kind != RequestKind::passing_load &&
                             Kind != RequestKind::passing_read &&
                             Kind != RequestKind::passing_write;
  Tally tally = occupy_slices<Kind>(requests, initiator, now);
  const std::uint64_t sector_mask = (std::uint64_t{1} << sector_bits_) - 1;
  const int line_bits = line_bits_;
  const Cycles furthest_arrival = last_arrival_ - now;
  const bool displaces = !allocates || !environment_.options.idle_chip || lines_.has_overflowed();
  Cycles longest_wait = 0;
  std::int64_t bytes = 0;
  std::int64_t bursts = 0;
  std::int64_t misses = 0;
  bool unaligned = false;  // the burst started inside a sector, and has not paid for that yet
  for (const MemoryRequest request : requests) {
    bytes += request.bytes;
    bursts += request.starts_burst;
    if (is_core_load(Kind) && request.starts_burst)
      unaligned = (request.address & sector_mask) != 0;
    const std::uint32_t number = line_of(request.address, line_bits);
    L2Lines::Line& line = lines_.at(number);
    const bool held = lines_.holds(line);
    if (held || allocates) lines_.use(line);
    // What it must fetch, or makes dirty: a bit for each sector, or one for the whole line.
    std::uint32_t lacking = write ? !(held && line.dirty) : !held;
    if (sectored_) lacking = take_sectors(request, write, held, held || allocates);
    if (held) {
      const Cycles ahead = line.arrives - static_cast<std::uint32_t>(now);
      if (ahead <= furthest_arrival && line.arrives != 0)
        longest_wait = std::max(longest_wait, ahead);
    }
    misses += !held || (!write && lacking != 0);
    if (lacking == 0) continue;
    if (write) {
      // The older line that makes way is not known, so it takes this one's channel.
      if (displaces) transfers_[tally.transfers++] = transfer_of(number, lacking, true, false);
      line.dirty = 1;
    } else {
      transfers_[tally.transfers++] =
          transfer_of(number, lacking, false, std::exchange(unaligned, false));
      fetching_[tally.fetches++] = &line;
    }
  }
  tally.done = std::max(tally.done, (now + longest_wait) * ticks_per_cycle);
  tally.bytes = bytes;
  tally.bursts = bursts;
  tally.hits = std::ssize(requests) - misses;
  return tally;
}

Cycles L2Cache::go_to_hbm(TaskRecord& task, const Tally& tally, Cycles now) {
  const Cycles done = hbm_.serve(std::span(transfers_).first(tally.transfers), task, now);
  for (L2Lines::Line* line : std::span(fetching_).first(tally.fetches)) {
    line->arrives = static_cast<std::uint32_t>(done);
    last_arrival_ = std::max(last_arrival_, done);
  }
  return done;
}

// Returns whether the chunk has anything to wait for there.
bool L2Cache::go_outside(const Chunk& chunk, const Tally& tally, const MemoryEvent& event) {
  const OutsideMemory::Wait wait = outside_->send(std::span(transfers_).first(tally.transfers));
  for (const MemoryRequest& request : chunk.requests) {
    outside_->join_fetch(wait, line_of(request.address, line_bits_));
  }
  return outside_->await(
      wait, *chunk.task,
      [this, event, &task = *chunk.task, &port = *chunk.port, ticket = chunk.ticket,
       in_slices = cycles_of(tally.done)](Cycles unqueued) {
        const Cycles served = std::max(in_slices, environment_.clock.now());
        port.answer(ticket, conclude(task, event, std::max(in_slices, unqueued), served));
      });
}

MemoryEvent L2Cache::count(const Chunk& chunk, const Tally& tally, Cycles now) {
  TaskRecord& task = *chunk.task;
  // A chunk either reads or writes, and so do its transfers.
  auto fills = static_cast<std::int64_t>(tally.transfers);
  if (sectored_) {
    for (const LineTransfer& transfer : std::span(transfers_).first(tally.transfers)) {
      fills += transfer.fills - 1;
    }
  }
  const bool write = is_write(chunk.kind);
  const std::int64_t hbm_bytes = fills * environment_.chip.fill_bytes();
  const MemoryEvent event{.start = now,
                          .write = write,
                          .l2_bytes = is_scalar(chunk.kind) ? 0 : tally.sectors << sector_bits_,
                          .hbm_read_bytes = write ? 0 : hbm_bytes,
                          .hbm_write_bytes = write ? hbm_bytes : 0};
  task.reads.hbm_bytes += event.hbm_read_bytes;
  task.writes.hbm_bytes += event.hbm_write_bytes;
  task.l2_busy_cycles += slices_.mean_cycles(tally.busy);
  if (!is_scalar(chunk.kind)) {
    Traffic& traffic = event.write ? task.writes : task.reads;
    traffic.bytes += tally.bytes;
    traffic.bursts += tally.bursts;
    traffic.requests += std::ssize(chunk.requests);
    traffic.l2_bytes += event.l2_bytes;
    traffic.l2_hits += tally.hits;
  }
  return event;
}

// Returns when the answer reaches the core. Had HBM's queues been empty, it would have been served
// at `unqueued`.
Cycles L2Cache::conclude(TaskRecord& task, MemoryEvent event, Cycles unqueued, Cycles served) {
  event.end = served + latency_;
  event.horizon = outside_ != nullptr ? outside_->oldest_wait() : event.start;
  task.round_trip_cycles += event.end - event.start;
  task.hbm_queue_cycles += std::max<Cycles>(served - unqueued, 0);
  environment_.tell(&ChipObserver::memory_served, event);
  return event.end;
}

std::optional<Cycles> L2Cache::serve_tensor_data(const Chunk& chunk, Cycles now) {
  const int initiator = chunk.port->number();
  if (fetching_.size() < chunk.requests.size()) {
    fetching_.resize(chunk.requests.size());
    transfers_.resize(chunk.requests.size());
  }
  const Tally tally = [&] {
    using enum RequestKind;
    switch (chunk.kind) {
      case matrix_load: return look_up<matrix_load>(chunk.requests, initiator, now);
      case store: return look_up<store>(chunk.requests, initiator, now);
      case scalar_read: return look_up<scalar_read>(chunk.requests, initiator, now);
      case scalar_write: return look_up<scalar_write>(chunk.requests, initiator, now);
      case passing_load: return look_up<passing_load>(chunk.requests, initiator, now);
      case passing_read: return look_up<passing_read>(chunk.requests, initiator, now);
      case passing_write: return look_up<passing_write>(chunk.requests, initiator, now);
      case load:
      case code_fetch:
      case argument_read: break;
    }
    return look_up<load>(chunk.requests, initiator, now);
  }();
  const MemoryEvent event = count(chunk, tally, now);
  Cycles served = cycles_of(tally.done);
  const Cycles unqueued = std::max(served, tally.fetches > 0 ? now + hbm_latency_ : now);
  if (outside_ == nullptr && tally.transfers > 0) {
    served = std::max(served, go_to_hbm(*chunk.task, tally, now));
  }
  lines_.evict();
  if (outside_ != nullptr && go_outside(chunk, tally, event)) return std::nullopt;
  return conclude(*chunk.task, event, unqueued, served);
}

std::optional<Cycles> L2Cache::serve(const Chunk& chunk) {
  const Cycles now = environment_.clock.now();
  Turns* turns = chunk.kind == RequestKind::code_fetch      ? &chunk.task->code_turns
                 : chunk.kind == RequestKind::argument_read ? &chunk.task->argument_turns
                                                            : nullptr;
  return turns != nullptr ? serve_launch_data(chunk, *turns, now) : serve_tensor_data(chunk, now);
}

}  // namespace npusim
