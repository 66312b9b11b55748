#include "kernels/lib/lines.hpp"

#include <algorithm>
#include <cstdlib>

namespace npusim::kernels {

double lines_of_run(double bytes, std::int64_t pitch, std::int64_t line_bytes) {
  const std::int64_t starts = pitch | line_bytes;
  const auto aligned_to = static_cast<double>(starts & -starts);
  return 1 + std::max(bytes - aligned_to, 0.0) / static_cast<double>(line_bytes);
}

double lines_read(const Box& box, std::int64_t line_bytes) {
  Box by_stride(0);
  for (const Loop& loop : box.loops()) by_stride.add({loop.count, 0, std::abs(loop.src)});
  by_stride.merge();
  // Steps that leave no whole line out lengthen a stretch, and the others make more of them.
  std::int64_t stretch = box.bytes;
  std::int64_t pitches = 0;
  double stretches = 1;
  for (const auto& [count, unused, stride] : by_stride.loops()) {
    if (pitches == 0 && stride <= stretch + line_bytes) {
      stretch += (count - 1) * stride;
    } else {
      stretches *= static_cast<double>(count);
      pitches |= stride;
    }
  }
  return stretches * lines_of_run(static_cast<double>(stretch), pitches, line_bytes);
}

}  // namespace npusim::kernels
