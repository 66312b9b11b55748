// The scheduler of a chip that shares its simulation with nothing. It counts cycles, and has no
// more than the chip's processes need, which makes it several times as quick as SystemC's.
//
// Which of a cycle's processes comes first decides who gets L2 first, and so moves times. The order
// here is therefore exactly that of Accellera's SystemC, and a test compares the two.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "base/units.hpp"

namespace npusim {

class Agenda {
 public:
  static constexpr Cycles never = std::numeric_limits<Cycles>::max();

  // What the agenda knows of one process.
  struct Item {
    enum class Due : std::uint8_t { no, next_delta, at_cycle };
    std::function<void()> run;  // must not throw
    bool is_thread = false;     // in a delta cycle, threads follow the methods
    bool is_ready = false;
    Due due = Due::no;
    Cycles at = 0;
  };

  Cycles now() const { return now_; }

  // The earlier of two calls wins. A cycle that has come means the next delta cycle.
  [[gnu::always_inline]] void schedule(Item& item, Cycles at) {
    if (item.due != Item::Due::no || at <= now_) return reschedule(item, at);
    insert(item, at);
  }
  // Within this delta cycle.
  void schedule_now(Item& thread) {
    cancel(thread);
    make_ready(thread);
  }
  // It does not stop an item that is already ready.
  void cancel(Item& item) {
    if (item.due != Item::Due::no) withdraw(item);
  }

  // Returns at a pause, when nothing is left, or at `end`, before that cycle's processes run.
  void run_until(Cycles end);
  // Takes effect when the delta cycle ends.
  void pause() { paused_ = true; }
  // Runs all that is due in this cycle.
  void settle();
  // For when nothing is due.
  void restart();

 private:
  [[gnu::always_inline]] void insert(Item& item, Cycles at) {
    if (2 * size_ + 4 > times_.size()) grow();
    Cycles* const times = times_.data();
    Item** const items = items_.data();
    std::size_t place = ++size_;
    for (; times[place / 2] > at; place /= 2) {
      times[place] = times[place / 2];
      items[place] = items[place / 2];
    }
    times[place] = item.at = at;
    items[place] = &item;
    item.due = Item::Due::at_cycle;
  }
  [[gnu::always_inline]] void make_ready(Item& item) {
    item.due = Item::Due::no;
    if (item.is_ready) return;
    item.is_ready = true;
    (item.is_thread ? ready_threads_ : ready_methods_).push_back(&item);
  }
  bool has_work_now() const {
    return !ready_methods_.empty() || !ready_threads_.empty() || !next_delta_.empty();
  }
  void grow();
  void reschedule(Item& item, Cycles at);
  void withdraw(Item& item);
  Item* take_first();
  void run_delta_cycle();

  Cycles now_ = 0;
  bool paused_ = false;
  // A binary heap in the places 1 to size_. The times before and after it spare checks of bounds.
  std::vector<Cycles> times_{-1, never};
  std::vector<Item*> items_{2, nullptr};  // null once withdrawn: the entry still shapes the order
  std::size_t size_ = 0;
  std::vector<Item*> next_delta_;
  std::vector<Item*> ready_methods_;
  std::vector<Item*> ready_threads_;
};

}  // namespace npusim
