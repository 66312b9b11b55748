#include "kernels/lib/profiled_cut.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "base/error.hpp"

namespace npusim::kernels {
namespace {

// Places the extents, in order, on axes that hold them, and gives the other axes 1.
std::optional<Dims> fullest_cut(const Dims& input, const Dims& extents) {
  struct Cut {
    Dims size;
    std::int64_t whole_axes = 0;
  };
  // The best cut of the axes so far, for each number of extents that it places.
  std::vector<std::optional<Cut>> best(extents.size() + 1);
  best[0] = Cut();
  for (const std::int64_t room : input) {
    for (std::size_t placed = best.size(); placed-- > 0;) {
      std::optional<Cut>& cut = best[placed];
      if (cut) cut->size.push_back(1);
      if (placed == 0 || !best[placed - 1] || extents[placed - 1] > room) continue;
      Cut here = *best[placed - 1];
      here.size.push_back(extents[placed - 1]);
      if (here.size.back() == room) ++here.whole_axes;
      if (!cut || here.whole_axes > cut->whole_axes) cut = here;
    }
  }
  return best.back() ? std::optional(best.back()->size) : std::nullopt;
}

}  // namespace

Dims profiled_cut(ProfiledLaunch& launch) {
  const Dims& input = launch.input().shape;
  const Dims& output = launch.output().shape;
  if (std::ranges::equal(output, input, std::less_equal())) return output;
  Dims extents = output;
  std::erase(extents, 1);
  const std::optional<Dims> size = fullest_cut(input, extents);
  if (!size) {
    fail("the output {} is no part of the input {}", format_dims(output), format_dims(input));
  }
  launch.assume("the axes that it drops or adds are not recorded; took the size " +
                format_dims(*size));
  return *size;
}

}  // namespace npusim::kernels
