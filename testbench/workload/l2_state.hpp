// What L2 holds when a case starts.
#pragma once

#include <cstdint>
#include <string_view>

namespace npusim {

enum class L2State : std::uint8_t {
  cold,  // empty
  warm,  // the source was just written, so what fits of it is there
};

std::string_view l2_state_name(L2State state);
L2State parse_l2_state(std::string_view name);

}  // namespace npusim
