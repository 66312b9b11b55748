#include "testbench/workload/l2_state.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {

std::string_view l2_state_name(L2State state) { return state == L2State::cold ? "cold" : "warm"; }

L2State parse_l2_state(std::string_view name) {
  for (const L2State state : {L2State::cold, L2State::warm}) {
    if (to_lower(trim(name)) == l2_state_name(state)) return state;
  }
  fail("l2 is '{}', but must be cold or warm", name);
}

}  // namespace npusim
