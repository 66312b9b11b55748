#include "npu_model/agenda.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace npusim {

void Agenda::grow() {
  items_.resize(2 * times_.size());
  times_.resize(items_.size(), never);
}

void Agenda::reschedule(Item& item, Cycles at) {
  if (item.due == Item::Due::next_delta || (item.due == Item::Due::at_cycle && item.at <= at)) {
    return;
  }
  cancel(item);
  if (at > now_) return insert(item, at);
  item.due = Item::Due::next_delta;
  next_delta_.push_back(&item);
}

void Agenda::withdraw(Item& item) {
  if (std::exchange(item.due, Item::Due::no) == Item::Due::at_cycle) {
    *std::ranges::find(items_, &item) = nullptr;
    return;
  }
  *std::ranges::find(next_delta_, &item) = next_delta_.back();
  next_delta_.pop_back();
}

// The last entry sinks from the top. The host would not foresee where it stops, so the walk goes on
// to the bottom without a branch, and from there on moves entries onto themselves.
[[gnu::always_inline]] inline Agenda::Item* Agenda::take_first() {
  Cycles* const times = times_.data();
  Item** const items = items_.data();
  Item* const first = items[1];
  const Cycles last_time = std::exchange(times[size_], never);
  Item* const last = std::exchange(items[size_], nullptr);
  if (--size_ == 0) return first;
  std::size_t place = 1;
  std::size_t child = 1;
  for (std::size_t below = size_ / 2; below > 0; below /= 2) {
    const Cycles left = times[2 * child];
    const Cycles right = times[2 * child + 1];
    child = 2 * child + (right < left ? 1 : 0);
    const std::size_t from =
        place + ((child - place) & -std::size_t{std::min(left, right) < last_time});
    times[place] = times[from];
    items[place] = items[from];
    place = from;
  }
  times[place] = last_time;
  items[place] = last;
  return first;
}

[[gnu::always_inline]] inline void Agenda::run_delta_cycle() {
  const auto run_all = [](std::vector<Item*>& ready) __attribute__((always_inline)) {
    // NOLINTNEXTLINE(modernize-loop-convert): a thread may add another
    for (std::size_t n = 0; n < ready.size(); ++n) {
      ready[n]->is_ready = false;
      ready[n]->run();
    }
    ready.clear();
  };
  run_all(ready_methods_);
  if (ready_threads_.empty() && next_delta_.empty()) return;
  run_all(ready_threads_);
  for (Item* item : next_delta_ | std::views::reverse) make_ready(*item);
  next_delta_.clear();
}

void Agenda::run_until(Cycles end) {
  constexpr int module_bytes = 768;  // what a move engine uses for each chunk
  paused_ = false;
  do {
    while (has_work_now()) {
      run_delta_cycle();
      if (paused_) return;
    }
    while (size_ > 0 && items_[1] == nullptr) take_first();
    if (size_ == 0 || times_[1] > end) {
      if (end != never) now_ = end;
      return;
    }
    now_ = times_[1];
    do {
      if (Item* item = take_first()) make_ready(*item);
    } while (times_[1] == now_);
    // The next item's module, of which it is an early part, reaches the host's cache meanwhile.
    if (const auto* next = reinterpret_cast<const char*>(items_[1])) {
#pragma GCC unroll 12
      for (int at = 0; at < module_bytes; at += 64) __builtin_prefetch(next + at);
    }
  } while (now_ < end);
}

void Agenda::settle() {
  while (has_work_now()) run_delta_cycle();
}

void Agenda::restart() {
  while (size_ > 0) take_first();
  now_ = 0;
}

}  // namespace npusim
