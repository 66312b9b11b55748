#include "npu_model/core/thread_engine.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace npusim {
namespace {

// Enough to keep events few, and few enough that loads and stores overlap.
constexpr std::int64_t group_warps = 4;

// A warp makes one request of each sector that its threads meet.
void coalesce(std::vector<RequestRun>& requests, std::size_t warp_begin, std::uint64_t address,
              std::uint32_t bytes, std::uint64_t sector_bytes) {
  for (std::size_t n = requests.size(); n-- > warp_begin;) {
    RequestRun& request = requests[n];
    if ((request.address ^ address) < sector_bytes) return request.cover(address, bytes);
  }
  requests.push_back({address, bytes, true});
}

}  // namespace

ThreadEngine::ThreadEngine(const sc_core::sc_module_name& name, const MoveEngineSetup& setup)
    : MoveEngine(name, setup),
      chip_(setup.environment.chip),
      sector_bytes_(static_cast<std::uint64_t>(chip_.l2_sector_bytes)) {}

void ThreadEngine::submit(const Move& move, Cycles earliest) {
  move_ = move;
  copy_ = &std::get<isa::ThreadCopy>(move.operation->instruction);
  walk_ = {*copy_, copy_->first};
  elements_left_ = copy_->count;
  group_threads_ = std::gcd(copy_->threads / warp_threads, group_warps) * warp_threads;
  most_groups_ = copy_->threads / group_threads_;
  cached_.assign(chip_.simt_cache_bytes() / sector_bytes_, 0);
  wake_at(earliest);
}

void ThreadEngine::reset() {
  cancel_wake();
  move_ = {};
  store_port_free_ = 0;
  groups_.clear();
  unanswered_.clear();
  storing_ = 0;
}

void ThreadEngine::on_wake() {
  if (elements_left_ == copy_->count) {
    setup_.client.move_started(setup_.pipe, now());
    if (move_.operation == nullptr) return;
    issue_free_ = now() + chip_.vector_head_cycles;
    load_next_group();
  }
  // Each step is taken if it is due, and otherwise says when to look again.
  const auto is_due = [this](Cycles answered, Cycles also) {
    if (answered == not_yet) return false;
    if (std::max(answered, also) <= now()) return true;
    wake_at(std::max(answered, also));
    return false;
  };
  for (;;) {
    if (storing_ > 0 && is_due(groups_.front().answered, groups_.front().issued)) {
      groups_.pop_front();
      --storing_;
    } else if (storing_ < groups_.size() &&
               is_due(groups_[storing_].answered,
                      std::max(groups_[storing_].issued, store_port_free_))) {
      store_oldest_group();
    } else if (elements_left_ > 0 && has_idle_threads() && is_due(issue_free_, 0)) {
      load_next_group();
    } else {
      break;
    }
  }
  if (elements_left_ == 0 && groups_.empty()) finish();
}

// Returns whether the sector was there, as it now is. Its place follows from its distance to the
// copy's source, so where an allocation lies changes nothing.
bool ThreadEngine::look_up(std::uint64_t sector_address) {
  const std::uint64_t distance = sector_address - (raw(copy_->src) & -sector_bytes_);
  std::uint64_t bits = distance * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  return std::exchange(cached_[(bits >> 32) * cached_.size() >> 32], sector_address) ==
         sector_address;
}

// Returns the cache's look-ups, one for each sector.
Cycles ThreadEngine::add_warp(std::int64_t threads, Group& group) {
  const std::size_t first_load = loads_.size();
  const std::size_t first_store = group.stores.size();
  for (; threads > 0; --threads, walk_.next()) {
    coalesce(loads_, first_load, raw(walk_.src()) & -sector_bytes_,
             static_cast<std::uint32_t>(sector_bytes_), sector_bytes_);
    coalesce(group.stores, first_store, raw(walk_.dst()), copy_->element_bytes, sector_bytes_);
  }
  const auto look_ups = static_cast<Cycles>(loads_.size() - first_load);
  std::size_t misses_end = first_load;
  for (const RequestRun request : std::span(loads_).subspan(first_load)) {
    if (!look_up(request.address)) loads_[misses_end++] = request;
  }
  loads_.resize(misses_end);
  return look_ups;
}

// The schedulers, the cache and the port work side by side, and the slowest sets the pace.
void ThreadEngine::load_next_group() {
  Group& group = groups_.emplace_back();
  const std::int64_t threads = group.threads = std::min(group_threads_, elements_left_);
  elements_left_ -= threads;
  loads_.clear();
  Cycles look_ups = 0;
  for (std::int64_t left = threads; left > 0; left -= warp_threads) {
    look_ups += add_warp(std::min(left, warp_threads), group);
  }
  const Cycles arithmetic =
      ceil_div(ceil_div(threads, warp_threads) * copy_->rank * chip_.simt_axis_cycles,
               chip_.simt_schedulers);
  group.issued = issue_free_ =
      std::max(issue_free_, now()) +
      std::max({arithmetic, look_ups, port_cycles(loads_, setup_.port_bytes_per_cycle)});
  send_for(group, RequestKind::load, loads_);
}

void ThreadEngine::store_oldest_group() {
  Group& group = groups_[storing_++];
  store_port_free_ = now() + port_cycles(group.stores, chip_.dma_store_bytes_per_cycle);
  group.issued = store_port_free_;
  send_for(group, RequestKind::store, group.stores);
  // L2 has counted the gaps within each request too, which are not written.
  for (const RequestRun& request : group.stores) move_.task->writes.bytes -= request.bytes;
  move_.task->writes.bytes += group.threads * copy_->element_bytes;
}

void ThreadEngine::send_for(Group& group, RequestKind kind, std::span<const RequestRun> requests) {
  const std::optional<Cycles> at =
      requests.empty() ? std::optional(now()) : port.send(kind, requests, *move_.task);
  group.answered = at.value_or(not_yet);
  if (!at) unanswered_.push_back(&group);
}

void ThreadEngine::answered(Cycles at) {
  unanswered_.front()->answered = at;
  unanswered_.pop_front();
  wake_at(at);
}

Cycles ThreadEngine::port_cycles(std::span<const RequestRun> requests,
                                 std::int64_t port_bytes) const {
  Cycles cycles = 0;
  for (const RequestRun& request : requests) {
    cycles += std::max(ceil_div(request.bytes, port_bytes), chip_.dma_request_cycles);
  }
  return cycles;
}

void ThreadEngine::finish() {
  cancel_wake();
  const Move move = std::exchange(move_, {});
  if (!moved_bytes(move)) return;
  setup_.client.move_finished(setup_.pipe, now());
  setup_.client.move_sent(setup_.pipe);
}

}  // namespace npusim
