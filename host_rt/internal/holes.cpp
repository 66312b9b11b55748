#include "host_rt/internal/holes.hpp"

#include <algorithm>
#include <iterator>

namespace npusim::host {

std::optional<DeviceAddress> Holes::take_first_fit(std::int64_t bytes) {
  const auto hole =
      std::ranges::find_if(by_address_, [&](const auto& it) { return it.second >= bytes; });
  if (hole == by_address_.end()) return std::nullopt;
  return take(hole, bytes);
}

std::optional<DeviceAddress> Holes::take_best_fit(std::int64_t bytes) {
  const auto found = by_size_.lower_bound({bytes, DeviceAddress{}});
  if (found == by_size_.end()) return std::nullopt;
  return take(by_address_.find(found->second), bytes);
}

void Holes::give(DeviceAddress address, std::int64_t bytes) {
  if (const auto next = by_address_.find(address + bytes); next != by_address_.end()) {
    bytes += next->second;
    remove(next);
  }
  if (const auto next = by_address_.lower_bound(address); next != by_address_.begin()) {
    if (const auto before = std::prev(next); before->first + before->second == address) {
      address = before->first;
      bytes += before->second;
      remove(before);
    }
  }
  by_address_.emplace(address, bytes);
  by_size_.emplace(bytes, address);
}

void Holes::give_all_to(Holes& other) {
  for (const auto& [address, bytes] : by_address_) other.give(address, bytes);
  *this = {};
}

DeviceAddress Holes::take(Sizes::iterator hole, std::int64_t bytes) {
  const auto [address, size] = *hole;
  remove(hole);
  if (size > bytes) give(address + bytes, size - bytes);
  return address;
}

void Holes::remove(Sizes::iterator hole) {
  by_size_.erase({hole->second, hole->first});
  by_address_.erase(hole);
}

}  // namespace npusim::host
