#include "testbench/workload/call_order.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/units.hpp"

namespace npusim {
namespace {

constexpr std::size_t most_threads = 65536;

// Of two that start together, the longer encloses the other.
bool comes_later(const TracedCall& a, const TracedCall& b) {
  return std::tie(a.start_us, b.end_us, a.place) > std::tie(b.start_us, a.end_us, b.place);
}

}  // namespace

void CallOrder::Thread::pass_on_earliest() {
  std::ranges::pop_heap(held, comes_later);
  passed_us = held.back().start_us;
  walk.add(std::move(held.back()));
  held.pop_back();
  // A thread that has ended should not keep the room that it once needed.
  if (held.size() < held.capacity() / 4) held.shrink_to_fit();
}

void CallOrder::add(TracedCall call, std::size_t bytes) {
  if (threads_.size() == most_threads && !threads_.contains(call.thread)) {
    fail("the trace has more than the limit of {} threads", most_threads);
  }
  Thread& thread = threads_.try_emplace(call.thread, found_).first->second;
  if (thread.passed_us && call.start_us < *thread.passed_us) {
    fail("the call is out of order by more than the limit of {} of calls; sort the events by ts",
         format_bytes(static_cast<std::int64_t>(room_)));
  }
  thread.held.push_back(std::move(call));
  std::ranges::push_heap(thread.held, comes_later);
  arrivals_.emplace_back(&thread, bytes);
  for (held_bytes_ += bytes; held_bytes_ > room_; arrivals_.pop_front()) {
    arrivals_.front().first->pass_on_earliest();
    held_bytes_ -= arrivals_.front().second;
  }
}

void CallOrder::finish() {
  for (auto& [name, thread] : threads_) {
    while (!thread.held.empty()) thread.pass_on_earliest();
    thread.walk.finish();
  }
}

}  // namespace npusim
