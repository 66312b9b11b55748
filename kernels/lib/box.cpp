#include "kernels/lib/box.hpp"

namespace npusim::kernels {

std::int64_t Box::bursts() const {
  std::int64_t count = 1;
  for (const Loop& loop : loops()) count *= loop.count;
  return count;
}

Loop Box::take(std::size_t index) {
  if (index >= size_) return {};
  const Loop taken = loops_[index];
  std::shift_left(loops_.begin() + index, loops_.begin() + size_--, 1);
  return taken;
}

Loop Box::take_longest() {
  return take(std::ranges::max_element(loops(), {}, &Loop::count) - loops().begin());
}

Box Box::in_elements(std::int64_t size) const {
  Box elements(size);
  elements.add({bytes / size, size, size});
  for (const Loop& loop : loops()) elements.add(loop);
  return elements;
}

Box Box::reversed() const {
  Box back(bytes);
  for (const Loop& loop : loops()) back.add({loop.count, loop.dst, loop.src});
  return back;
}

void Box::merge() {
  const std::span all(loops_.data(), size_);
  std::ranges::sort(all, {}, &Loop::dst);
  size_ = 0;
  for (const Loop loop : all) {
    Loop* inner = size_ == 0 ? nullptr : &loops_[size_ - 1];
    if (loop.src == bytes && loop.dst == bytes) {
      bytes *= loop.count;
    } else if (inner != nullptr && loop.src == inner->src * inner->count &&
               loop.dst == inner->dst * inner->count) {
      inner->count *= loop.count;
    } else {
      loops_[size_++] = loop;
    }
  }
}

}  // namespace npusim::kernels
