#include "npu_model/core/reductions.hpp"

#include <array>
#include <numeric>

#include "npu_model/core/arithmetic.hpp"

namespace npusim {

void reduce_values(const isa::Reduce& reduce, std::byte* ub) {
  const std::int64_t size = element_bytes(reduce.dtype);
  for_each_group(reduce, ub, [&](LaneGroup group) {
    std::array<std::uint32_t, 128> indices;
    std::iota(indices.begin(), indices.begin() + group.lanes, 0U);
    for (std::int64_t distance = 1; distance < group.lanes; distance *= 2) {
      for (std::int64_t lane = 0; lane < group.lanes; lane += 2 * distance) {
        if (!group.enabled[lane + distance]) continue;
        std::byte* left = group.elements + lane * size;
        std::byte* right = left + distance * size;
        if (group.enabled[lane]) {
          apply_arithmetic(reduce.operation, reduce.dtype, left, right, right, 1);
          if (std::memcmp(left, right, size) == 0) continue;
        }
        std::memcpy(left, right, size);
        indices[lane] = indices[lane + distance];
        group.enabled[lane] = true;
      }
    }
    using enum isa::Reduced;
    const isa::Reduced gives = reduce.gives;
    if (gives != index) {
      std::memcpy(group.result + (gives == index_and_value ? size : 0), group.elements, size);
    }
    if (gives != value) {
      std::memcpy(group.result + (gives == value_and_index ? size : 0), indices.data(), size);
    }
  });
}

}  // namespace npusim
