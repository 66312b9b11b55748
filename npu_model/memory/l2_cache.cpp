#include "npu_model/memory/l2_cache.hpp"

#include <bit>
#include <utility>

namespace npusim {
namespace {

// Write-throughs are owed in fractions of a line.
constexpr std::int64_t whole_line = 1 << 16;

int log2_of(std::int64_t power_of_two) {
  return std::countr_zero(static_cast<std::uint64_t>(power_of_two));
}

constexpr bool is_scalar(RequestKind kind) {
  return kind == RequestKind::scalar_read || kind == RequestKind::scalar_write;
}

}  // namespace

L2Cache::L2Cache(const sc_core::sc_module_name& name, const Environment& environment)
    : sc_module(name),
      environment_(environment),
      line_bits_(log2_of(environment.chip.l2_line_bytes)),
      sector_bits_(log2_of(environment.chip.l2_sector_bytes)),
      tags_(static_cast<std::int64_t>(environment.chip.l2_mib * mib) >> line_bits_),
      slices_(environment.chip.l2_slices) {
  const Chip& chip = environment.chip;
  sector_ticks_ = ticks_of(transfer_cycles(static_cast<double>(chip.l2_slices << sector_bits_),
                                           chip.l2_gb_per_s, chip.clock_mhz));
  partial_write_ticks_ = ticks_of(chip.l2_partial_write_ns * chip.clock_mhz / 1000);
  owed_per_fetch_ = std::llround(chip.l2_write_through_share * whole_line);
  latency_ = chip.cycles_in_ns(chip.l2_latency_ns);
  shared_line_cycles_ = chip.cycles_in_ns(chip.l2_shared_line_ns);
  socket.register_b_transport(this, &L2Cache::transport);
}

void L2Cache::reset() {
  tags_.clear();
  slices_.reset();
  owed_writes_ = 0;
}

void L2Cache::warm(DeviceAddress address, std::int64_t bytes) {
  if (bytes <= 0) return;
  const std::int64_t end = std::int64_t{line_of(raw(address + (bytes - 1)))} + 1;
  const std::int64_t first = std::max<std::int64_t>(line_of(raw(address)), end - tags_.lines());
  for (auto line = static_cast<std::uint32_t>(first); line < end; ++line) {
    L2Tags::Set& set = tags_.set_of(line);
    if (set.find(line) == L2Tags::absent) set.insert(line);
    set.mark_dirty(set.find(line));
  }
}

template <RequestKind Kind>
L2Cache::Tally L2Cache::look_up(std::span<const MemoryRequest> requests, Ticks now) {
  constexpr bool write = is_write(Kind);
  constexpr bool allocates = Kind != RequestKind::engine_read && Kind != RequestKind::engine_write;
  const std::uint64_t sector_mask = (std::uint64_t{1} << sector_bits_) - 1;
  const std::uint64_t line_mask = (std::uint64_t{1} << line_bits_) - 1;
  bool unaligned = false;  // the burst started inside a sector, and has not paid for that yet
  Tally tally{.done = now};
  L2Tags::Set** sets = sets_.data();
  for (std::size_t i = 0; i < requests.size(); ++i)
    sets[i] = tags_.locate(line_of(requests[i].address));
  for (const MemoryRequest request : requests) {
    const std::uint32_t line = line_of(request.address);
    const std::uint64_t within = request.address & sector_mask;
    const auto sectors =
        static_cast<std::int64_t>((within + request.bytes + sector_mask) >> sector_bits_);
    Ticks service = sectors * sector_ticks_;
    if (write && ((request.address | request.bytes) % isa::block_bytes) != 0) {
      service += partial_write_ticks_;
    }
    tally.done = std::max(tally.done, slices_.occupy(slices_.index_of(line), now, service));
    tally.busy += service;
    tally.sectors += sectors;
    tally.bytes += request.bytes;
    tally.bursts += request.starts_burst;
    if (Kind == RequestKind::load && request.starts_burst) unaligned = within != 0;

    L2Tags::Set& set = tags_.open(*sets++);
    int way = set.find(line);
    if (way != L2Tags::absent) {
      ++tally.hits;
      if (way == set.newest) tally.done = std::max(tally.done, set.newest_ready * ticks_per_cycle);
    } else if (!allocates) {
      transfers_[tally.transfers++] = {line, write};
      if (!write) fetching_[tally.fetches++] = nullptr;
      continue;
    } else {
      if (!write) {
        transfers_[tally.transfers++] = {line, false, std::exchange(unaligned, false)};
        fetching_[tally.fetches++] = &set;
      }
      if (const std::uint32_t evicted = set.insert(line)) {
        transfers_[tally.transfers++] = {evicted - 1, true};
      }
      way = set.newest;
    }
    if (Kind == RequestKind::store && owed_writes_ >= whole_line &&
        ((request.address + request.bytes) & line_mask) == 0) {
      owed_writes_ -= whole_line;
      transfers_[tally.transfers++] = {line, true};
      set.mark_clean(way);
    } else if (write) {
      set.mark_dirty(way);
    }
  }
  if (Kind == RequestKind::load) {
    owed_writes_ += static_cast<std::int64_t>(tally.fetches) * owed_per_fetch_;
  }
  return tally;
}

Cycles L2Cache::go_to_hbm(const Chunk& chunk, const Tally& tally, Cycles now) {
  hbm.extension().lines = std::span(transfers_).first(tally.transfers);
  hbm.extension().task = chunk.task;
  const Cycles done = now + hbm.transport(tally.fetches == 0);
  for (L2Tags::Set* set : std::span(fetching_).first(tally.fetches)) {
    if (set != nullptr) set->newest_ready = done;
  }
  return done;
}

// Scalar accesses to one line take turns, which is why reading arguments slows with more blocks.
void L2Cache::hold_lines(const Chunk& chunk, Cycles from) {
  for (const MemoryRequest& request : chunk.requests) {
    const std::uint32_t line = line_of(request.address);
    L2Tags::Set& set = tags_.set_of(line);
    if (set.find(line) == set.newest) set.newest_ready = from + shared_line_cycles_;
  }
}

void L2Cache::count(const Chunk& chunk, const Tally& tally, Cycles now, Cycles done) {
  TaskRecord& task = *chunk.task;
  const MemoryEvent event{.start = now,
                          .end = done,
                          .write = is_write(chunk.kind),
                          .l2_bytes = is_scalar(chunk.kind) ? 0 : tally.sectors << sector_bits_,
                          .hbm_read_bytes = static_cast<std::int64_t>(tally.fetches << line_bits_),
                          .hbm_write_bytes = static_cast<std::int64_t>(
                              (tally.transfers - tally.fetches) << line_bits_)};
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
  environment_.tell(&ChipObserver::memory_served, event);
}

void L2Cache::transport(int /*initiator*/, tlm::tlm_generic_payload& payload,
                        sc_core::sc_time& delay) {
  const Chunk& chunk = *payload.get_extension<Chunk>();
  if (fetching_.size() < chunk.requests.size()) {
    sets_.resize(chunk.requests.size());
    fetching_.resize(chunk.requests.size());
    transfers_.resize(2 * chunk.requests.size());
  }
  const Cycles now = environment_.clock.now();
  const Tally tally = [&, ticks = now * ticks_per_cycle] {
    using enum RequestKind;
    switch (chunk.kind) {
      case load: return look_up<load>(chunk.requests, ticks);
      case scalar_read: return look_up<scalar_read>(chunk.requests, ticks);
      case engine_read: return look_up<engine_read>(chunk.requests, ticks);
      case engine_write: return look_up<engine_write>(chunk.requests, ticks);
      case store:
      case scalar_write: break;
    }
    return look_up<store>(chunk.requests, ticks);
  }();
  Cycles served = cycles_of(tally.done);
  if (tally.transfers > 0) served = std::max(served, go_to_hbm(chunk, tally, now));
  if (is_scalar(chunk.kind)) hold_lines(chunk, served);
  count(chunk, tally, now, served + latency_);
  delay += Clock::duration(served + latency_ - now);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

}  // namespace npusim
