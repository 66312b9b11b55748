#include "npu_model/memory/outside_memory.hpp"

#include <algorithm>
#include <utility>

namespace npusim {
namespace {

// As many as the built-in HBM queues, and those that are on their way while its latency passes.
std::int64_t write_places(const Chip& chip) {
  const double bytes_in_flight = chip.hbm_gb_per_s * chip.hbm_efficiency * chip.hbm_latency_ns;
  return chip.hbm_channels * chip.hbm_write_queue_lines +
         static_cast<std::int64_t>(bytes_in_flight) / chip.l2_line_bytes;
}

}  // namespace

OutsideMemory::OutsideMemory(const sc_core::sc_module_name& name, const Environment& environment,
                             MemorySocket& socket, std::function<void(const Error&)> fault)
    : sc_module(name),
      environment_(environment),
      socket_(socket),
      fault_(std::move(fault)),
      initiator_("initiator", socket, environment.chip,
                 std::bind_front(&OutsideMemory::responded, this)),
      responses_("responses", environment),
      watchdog_("watchdog", environment),
      write_places_(write_places(environment.chip)) {}

OutsideMemory::Wait OutsideMemory::send(std::span<const TransferRun> runs, bool write) {
  if (open_.empty() && !runs.empty()) {
    last_progress_ = now();
    watch();
  }
  Wait wait = std::make_shared<Waiter>();
  for (const TransferRun& run : runs) {
    for (std::uint32_t n = 0; n < run.lines.count; ++n) {
      send({run.lines[n], write, run.first_fill, run.fills}, wait);
    }
  }
  return wait;
}

void OutsideMemory::send(const LineTransfer& transfer, const Wait& wait) {
  Transaction& transaction = open_[++tags_] = {transfer, now()};
  if (!transfer.write) {
    fetches_[transfer.line] = tags_;
    transaction.waits.push_back(wait);
    wait->fetches = true;
    ++wait->open;
  } else if (++open_writes_ > write_places_) {
    writes_without_place_.push_back(wait);
    ++wait->open;
  }
  initiator_.send(transfer, tags_);
}

void OutsideMemory::join_fetch(const Wait& wait, std::uint32_t line) {
  const auto fetch = fetches_.find(line);
  if (fetch == fetches_.end()) return;
  std::vector<Wait>& waits = open_.at(fetch->second).waits;
  if (waits.back() == wait) return;
  waits.push_back(wait);
  wait->fetches = true;
  ++wait->open;
}

bool OutsideMemory::await(const Wait& wait, TaskRecord& task, Done done) {
  if (wait->open == 0) return false;
  wait->since = now();
  wait->task = &task;
  wait->done = std::move(done);
  waits_since_.insert(now());
  return true;
}

Cycles OutsideMemory::oldest_wait() const {
  return waits_since_.empty() ? now() : *waits_since_.begin();
}

void OutsideMemory::reset() {
  initiator_.drop_unsent();
  responses_.clear();
  watchdog_.clear();
  open_.clear();
  fetches_.clear();
  open_writes_ = busy_until_ = 0;
  writes_without_place_.clear();
  waits_since_.clear();
  least_latency_.reset();
}

void OutsideMemory::responded(std::uint64_t tag, const tlm::tlm_generic_payload& payload,
                              const sc_core::sc_time& delay) {
  const auto found = open_.find(tag);
  if (found == open_.end()) return;
  const Cycles at = environment_.clock.cycle_after(delay);
  last_progress_ = std::max(last_progress_, at);
  if (payload.is_response_ok()) return responses_.call_at(at, [this, tag] { complete(tag); });
  // An interconnect may have changed the payload's address.
  const LineTransfer& transfer = found->second.transfer;
  fault_({ErrorCode::device_memory_error,
          fmt::format("memory answered {} to a {} of {} bytes at {:#x}",
                      payload.get_response_string(), payload.is_write() ? "write" : "read",
                      transfer.bytes(environment_.chip), transfer.offset(environment_.chip))});
}

void OutsideMemory::complete(std::uint64_t tag) {
  const Transaction transaction = std::move(open_.extract(tag).mapped());
  if (open_.empty()) {
    watchdog_.clear();
    environment_.simulation.wake_host();
  }
  if (transaction.transfer.write) {
    if (open_writes_-- <= write_places_) return;
    const Wait wait = std::move(writes_without_place_.front());
    writes_without_place_.pop_front();
    return release(*wait);
  }
  const Cycles latency = now() - transaction.sent;
  least_latency_ = std::min(least_latency_.value_or(latency), latency);
  const auto fetch = fetches_.find(transaction.transfer.line);
  if (fetch != fetches_.end() && fetch->second == tag) fetches_.erase(fetch);
  for (const Wait& wait : transaction.waits) release(*wait);
}

// Its channels cannot be seen from here. So while a chunk waits, the memory counts as busy by the
// share of that wait which an idle one would not have caused.
void OutsideMemory::release(Waiter& waiter) {
  if (--waiter.open > 0) return;
  const Cycles unqueued = waiter.since + (waiter.fetches ? *least_latency_ : 0);
  if (now() > unqueued) {
    const auto uncounted = static_cast<double>(now() - std::max(waiter.since, busy_until_));
    waiter.task->hbm_busy_cycles += uncounted * static_cast<double>(now() - unqueued) /
                                    static_cast<double>(now() - waiter.since);
    busy_until_ = now();
  }
  waits_since_.erase(waits_since_.find(waiter.since));
  waiter.done(unqueued);
}

void OutsideMemory::watch() {
  const Cycles deadline = last_progress_ + timeout_cycles(environment_.chip, socket_.timeout_us);
  if (now() < deadline) return watchdog_.call_at(deadline, [this] { watch(); });
  fault_({ErrorCode::device_memory_error,
          fmt::format("memory has answered nothing for {} us, and owes {} responses",
                      socket_.timeout_us, open_.size())});
}

}  // namespace npusim
