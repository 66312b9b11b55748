#include "oldest_first.hpp"

using namespace npusim::firmware;

void OldestFirst::service() {
  for_each_bit(driver_.ended(), [this](std::uint32_t stream) { driver_.retire(stream); });
  for_each_bit(driver_.queued(), [this](std::uint32_t stream) {
    tasks_[stream] = driver_.take(stream);
    queue_[waiting_++] = stream;
  });

  registers_.decide(waiting_);
  Units claimed = 0;  // by older tasks that still wait
  std::uint32_t kept = 0;
  for (std::uint32_t place = 0; place < waiting_; ++place) {
    const std::uint32_t stream = queue_[place];
    Task& task = tasks_[stream];
    if ((task.needs & claimed) == 0) driver_.dispatch(stream, task);
    if (task.left == 0) continue;
    claimed |= task.needs;
    queue_[kept++] = stream;
  }
  waiting_ = kept;
}
