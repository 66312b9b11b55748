// Decides whether a view addresses one element twice.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "host_rt/planners/axes.hpp"

namespace npusim {
namespace {

constexpr std::int64_t max_search_steps = std::int64_t{1} << 23;
constexpr std::int64_t max_listed_elements = std::int64_t{1} << 22;

// Sums of two spans can pass 64 bits.
__extension__ using Wide = __int128;

// Two indices collide when their difference d, with |d[i]| < extent[i], has sum(d[i] * stride[i])
// equal to 0. The search fixes d from the largest stride down, and keeps to the values that the
// remaining axes can still cancel. For an ordinary view that leaves only 0.
class CollisionSearch {
 public:
  explicit CollisionSearch(const View& sorted)
      : view_(sorted), span_from_(sorted.shape.size() + 1), gcd_from_(span_from_) {
    for (std::size_t axis = view_.shape.size(); axis-- > 0;) {
      span_from_[axis] = span_from_[axis + 1] + (view_.shape[axis] - 1) * view_.strides[axis];
      gcd_from_[axis] = std::gcd(gcd_from_[axis + 1], view_.strides[axis]);
    }
  }

  std::optional<bool> run() {
    for (std::size_t leading = 0; leading < view_.shape.size(); ++leading) {
      if (cancels(leading, 0, 1)) return true;
    }
    return steps_left_ > 0 ? std::optional(false) : std::nullopt;
  }

 private:
  // Whether the axes from `axis` on can add up to `sum`, with d[axis] at least `least`.
  bool cancels(std::size_t axis, std::int64_t sum, std::int64_t least) {
    if (sum % gcd_from_[axis] != 0) return false;
    const std::int64_t stride = view_.strides[axis];
    const std::int64_t rest = span_from_[axis + 1];
    const auto low = static_cast<std::int64_t>(std::max<Wide>((Wide{sum} - rest) / stride, least));
    const auto high = static_cast<std::int64_t>(
        std::min<Wide>((Wide{sum} + rest) / stride, view_.shape[axis] - 1));
    for (std::int64_t d = low; d <= high && --steps_left_ > 0; ++d) {
      const Wide left = Wide{sum} - d * stride;
      if (left == 0) return true;
      if (left < -rest || left > rest) continue;
      if (cancels(axis + 1, static_cast<std::int64_t>(left), 1 - view_.shape[axis + 1]))
        return true;
    }
    return false;
  }

  const View& view_;
  Dims span_from_, gcd_from_;
  std::int64_t steps_left_ = max_search_steps;
};

bool lists_an_index_twice(const View& view) {
  Dims indices{0};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::size_t inner = indices.size();
    for (std::size_t i = 0; i < inner * (view.shape[axis] - 1); ++i) {
      indices.push_back(indices[i] + view.strides[axis]);
    }
  }
  std::ranges::sort(indices);
  return std::ranges::adjacent_find(indices) != indices.end();
}

}  // namespace

std::optional<bool> addresses_an_element_twice(const View& view) {
  const std::int64_t count = element_count(view.shape);
  if (count <= 1) return false;
  View kept = kept_axes(view);
  const auto [first, last] = reach(view);
  if (element_count(kept.shape) != count || count - 1 > last - first) return true;

  for (std::int64_t& stride : kept.strides) stride = std::abs(stride);
  const View sorted = reordered(kept, falling_stride_order(kept));
  const std::optional<bool> found = CollisionSearch(sorted).run();
  return found || count > max_listed_elements ? found : lists_an_index_twice(sorted);
}

}  // namespace npusim
