// A kernel's own constant, such as its bytes of code, with the range that draws take it from.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "npu_model/chip/parameters.hpp"

namespace npusim {

struct UncertainCount {
  std::string_view name;  // counts of one name rise and fall together
  std::int64_t nominal;
  std::int64_t least;
  std::int64_t most;
  Origin origin = Origin::assumed;

  // A plain number is never drawn.
  constexpr UncertainCount(std::int64_t value = 0) : nominal(value), least(value), most(value) {}
  consteval UncertainCount(std::string_view called, std::int64_t value, std::int64_t from,
                           std::int64_t to, Origin source)
      : name(called), nominal(value), least(from), most(to), origin(source) {
    if (from < 0 || value < from || to < value) throw std::logic_error("outside its range");
  }

  // In the chip's draw. Whatever a kernel pays must come from here.
  std::int64_t on(const Chip& chip) const;

  friend constexpr UncertainCount operator*(std::integral auto factor, UncertainCount count) {
    count.nominal *= factor;
    count.least *= factor;
    count.most *= factor;
    return count;
  }
};

}  // namespace npusim
