#include "base/units.hpp"

#include <fmt/format.h>

#include <array>

namespace npusim {

std::string format_bytes(std::int64_t bytes) {
  if (bytes < kib) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes) / kib;
  std::size_t unit = 0;
  for (; amount >= kib; ++unit) amount /= kib;
  return fmt::format("{:.1f} {}", amount, units.at(unit));
}

}  // namespace npusim
