// Free ranges of device addresses. Neighbours join.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/units.hpp"

namespace npusim::host {

class Holes {
 public:
  // From the start of the lowest hole that is large enough, or of the smallest.
  std::optional<DeviceAddress> take_first_fit(std::int64_t bytes);
  std::optional<DeviceAddress> take_best_fit(std::int64_t bytes);

  void give(DeviceAddress address, std::int64_t bytes);
  void give_all_to(Holes& other);

 private:
  using Sizes = std::map<DeviceAddress, std::int64_t>;

  DeviceAddress take(Sizes::iterator hole, std::int64_t bytes);
  void remove(Sizes::iterator hole);

  Sizes by_address_;
  std::set<std::pair<std::int64_t, DeviceAddress>> by_size_;
};

}  // namespace npusim::host
