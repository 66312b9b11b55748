// The least and the most of a quantity.
#pragma once

#include <algorithm>

namespace npusim {

struct ValueRange {
  double least = 0;
  double most = 0;

  bool operator==(const ValueRange&) const = default;

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
};

}  // namespace npusim
