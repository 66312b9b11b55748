#include "testbench/run/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace npusim {
namespace {

constexpr std::size_t bar_width = 30;
constexpr std::chrono::milliseconds redraw_interval{100};
constexpr const char* erase_line = "\r\x1b[K";

std::string format_seconds(double seconds) {
  const auto whole = static_cast<long>(seconds) + 1;
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::size_t total, bool enabled)
    : total_(total), enabled_(enabled && total > 0 && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { clear(); }

void ProgressBar::advance() {
  ++done_;
  draw();
}

void ProgressBar::draw() {
  if (!enabled_ || Clock::now() - drawn_ < redraw_interval) return;
  drawn_ = Clock::now();
  const std::size_t filled = bar_width * done_ / total_;
  std::string line = fmt::format("{}[{:#<{}}{:<{}}] {}/{}", erase_line, "", filled, "",
                                 bar_width - filled, done_, total_);
  if (done_ > 0 && done_ < total_) {
    const double elapsed = std::chrono::duration<double>(drawn_ - started_).count();
    const double ratio = static_cast<double>(total_ - done_) / static_cast<double>(done_);
    line += fmt::format(", about {} left", format_seconds(elapsed * ratio));
  }
  std::fputs(line.c_str(), stderr);
  shown_ = true;
}

void ProgressBar::clear() {
  if (shown_) std::fputs(erase_line, stderr);
  shown_ = false;
}

}  // namespace npusim
