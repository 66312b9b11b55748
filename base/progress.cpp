#include "base/progress.hpp"

#include <algorithm>
#include <utility>

namespace npusim {
namespace {

constexpr std::chrono::milliseconds pulse_interval{100};

thread_local Progress* outermost_progress = nullptr;
thread_local Progress* innermost_progress = nullptr;
thread_local Watch* present_watch = nullptr;

}  // namespace

Progress::Progress(std::size_t items, std::function<double()> under_way)
    : items_(items),
      under_way_(std::move(under_way)),
      outer_(std::exchange(innermost_progress, this)) {
  (outer_ != nullptr ? outer_->inner_ : outermost_progress) = this;
}

Progress::~Progress() {
  innermost_progress = outer_;
  (outer_ != nullptr ? outer_->inner_ : outermost_progress) = nullptr;
  if (outer_ == nullptr) hide_progress();
}

void Progress::advance() {
  ++done_;
  pulse();
}

double Progress::share() {
  if (items_ == 0) return 1;
  const double done = static_cast<double>(done_) + (under_way_ ? under_way_() : 0) +
                      (inner_ != nullptr ? inner_->share() : 0);
  return share_ = std::clamp(done / static_cast<double>(items_), share_, 1.0);
}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

Watch::Watch(Watcher watcher)
    : watcher_(std::move(watcher)), outer_(std::exchange(present_watch, this)) {}

Watch::~Watch() { present_watch = outer_; }

void pulse() {
  Watch* const watch = present_watch;
  if (watch == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - watch->last_pulse_ < pulse_interval || std::uncaught_exceptions() > 0) return;
  watch->last_pulse_ = now;
  const Watcher& watcher = watch->watcher_;
  try {
    if (watcher.poll) watcher.poll();
    if (watcher.show && outermost_progress != nullptr) watcher.show(*outermost_progress);
  } catch (...) {
    throw Interruption{std::current_exception()};
  }
}

void hide_progress() {
  if (present_watch != nullptr && present_watch->watcher_.hide) present_watch->watcher_.hide();
}

}  // namespace npusim
