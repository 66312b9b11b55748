// What L2 holds when a case starts.
#pragma once

#include <cstdint>
#include <string_view>

namespace npusim {

enum class L2State : std::uint8_t {
  cold,  // empty
  warm,  // the source was just written, so what fits of it is there
};

constexpr std::string_view name_of(L2State value) {
  switch (value) {
    case L2State::cold: return "cold";
    case L2State::warm: return "warm";
  }
  return "";
}

constexpr std::string_view l2_state_name(L2State state) { return name_of(state); }

}  // namespace npusim
