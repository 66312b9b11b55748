// Places in the unified buffer for the intermediate values of a formula. One is free again when the
// last value that holds it is gone.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "npu_model/isa/pipes.hpp"

namespace npusim::kernels {

// The sizes that registers come in.
enum class Room : std::uint8_t {
  tile,        // a lane for each element of a tile
  statistics,  // a lane for each result of a reduction; without any, a block for each row
  bits,        // a bit for each element of a tile
  wide,        // eight bytes for each
};
inline constexpr std::size_t room_count = 4;
template <class T>
using ByRoom = std::array<T, room_count>;

struct Place {
  isa::LocalAddress address = 0;
  std::shared_ptr<const void> lease;  // none for a place that is no register

  Place after(std::int64_t bytes) const {
    return {static_cast<isa::LocalAddress>(address + bytes), lease};
  }
};

class Registers {
 public:
  // Hands out any number, all at address 0, to find how many a formula needs.
  Registers() = default;
  // Lays them end to end from `start` on.
  Registers(std::int64_t start, const ByRoom<std::uint8_t>& counts,
            const ByRoom<std::int64_t>& bytes);

  Place take(Room room);
  ByRoom<std::uint8_t> counts() const;

 private:
  ByRoom<std::vector<std::shared_ptr<const isa::LocalAddress>>> rooms_;
  bool counting_ = true;
};

}  // namespace npusim::kernels
