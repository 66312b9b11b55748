#include "kernels/lib/vector/registers.hpp"

#include "base/error.hpp"

namespace npusim::kernels {

Registers::Registers(std::int64_t start, const ByRoom<std::uint8_t>& counts,
                     const ByRoom<std::int64_t>& bytes)
    : counting_(false) {
  for (std::size_t room = 0; room < room_count; ++room) {
    for (int made = 0; made < counts[room]; ++made, start += bytes[room]) {
      rooms_[room].push_back(std::make_shared<const isa::LocalAddress>(start));
    }
  }
}

Place Registers::take(Room room) {
  auto& all = rooms_[static_cast<std::size_t>(room)];
  for (const auto& each : all) {
    if (each.use_count() == 1) return {*each, each};
  }
  if (!counting_) fail(ErrorCode::internal, "a formula needs more registers than were counted");
  return {0, all.emplace_back(std::make_shared<const isa::LocalAddress>(0))};
}

ByRoom<std::uint8_t> Registers::counts() const {
  ByRoom<std::uint8_t> counts{};
  for (std::size_t room = 0; room < room_count; ++room) {
    counts[room] = static_cast<std::uint8_t>(rooms_[room].size());
  }
  return counts;
}

}  // namespace npusim::kernels
