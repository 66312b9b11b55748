#include "testbench/run/run_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {

std::string_view l2_state_name(L2State state) { return state == L2State::cold ? "cold" : "warm"; }

L2State parse_l2_state(std::string_view name) {
  for (const L2State state : {L2State::cold, L2State::warm}) {
    if (to_lower(trim(name)) == l2_state_name(state)) return state;
  }
  fail("l2 is '{}', but must be cold or warm", name);
}

Chip chip_for(const Case& item, const RunOptions& options) {
  Chip chip = item.chip.empty() && options.chip
                  ? *options.chip
                  : load_chip(item.chip.empty() ? default_chip_name : item.chip);
  apply_settings(chip, options.settings);
  if (item.clock_mhz) {
    set_parameter(chip, "clock_mhz", *item.clock_mhz);
    validate_chip(chip);
  }
  return chip;
}

}  // namespace npusim
