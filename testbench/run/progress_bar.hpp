// A progress bar with the time left, on standard error when that is a terminal.
#pragma once

#include <chrono>
#include <cstddef>

namespace npusim {

class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total, bool enabled = true);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Counts one more item as done.
  void advance();
  // Redraws, unless that was done a moment ago.
  void draw();
  // Takes the bar off the screen, so that other output starts on a clean line.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t total_;
  std::size_t done_ = 0;
  bool enabled_;
  bool shown_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
};

}  // namespace npusim
