// How far long work has come, and a way to stop it. The work declares a Progress and calls `pulse`;
// a front end declares a Watch. Each holds on its own thread, for as long as it lives.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>

namespace npusim {

// One that is declared during another counts as part of that one's present item.
class Progress {
 public:
  // `under_way` tells how much of the unfinished items is done, counted in items.
  explicit Progress(std::size_t items, std::function<double()> under_way = {});
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Counts one more item as done, and pulses.
  void advance();

  std::size_t items() const { return items_; }
  std::size_t done() const { return done_; }
  // From 0 to 1. It never falls.
  double share();
  double seconds() const;

 private:
  std::size_t items_;
  std::size_t done_ = 0;
  std::function<double()> under_way_;
  double share_ = 0;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Progress* outer_;
  Progress* inner_ = nullptr;
};

struct Watcher {
  std::function<void(Progress& outermost)> show;
  std::function<void()> hide;  // before other output, and when the work ends
  std::function<void()> poll;  // throws to stop the work
};

class Watch {
 public:
  // Its `show` and `poll` are called up to ten times a second. Any of the three may be empty.
  explicit Watch(Watcher watcher);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

 private:
  friend void pulse();
  friend void hide_progress();

  Watcher watcher_;
  std::chrono::steady_clock::time_point last_pulse_ = std::chrono::steady_clock::now();
  Watch* outer_;
};

// Holds what `poll` threw. It is no std::exception, so that no case takes it for its own failure.
struct Interruption {
  std::exception_ptr cause;
};

// Cheap enough for every few microseconds. It may throw an Interruption.
void pulse();
void hide_progress();

}  // namespace npusim
