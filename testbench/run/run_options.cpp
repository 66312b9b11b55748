#include "testbench/run/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {

Conditions conditions_for(const Case& item, const RunOptions& options) {
  Conditions conditions{.transfers = options.transfers, .rtl_cores = options.device.rtl_cores};
  const bool replaced = options.chip && !item.chip.empty();
  if (item.clock_mhz && !replaced) {
    conditions.settings.push_back(fmt::format("clock_mhz={}", *item.clock_mhz));
  }
  std::ranges::copy(options.settings, std::back_inserter(conditions.settings));
  if (!item.planner.empty()) conditions.planner = item.planner;
  if (!options.planner.empty()) conditions.planner = options.planner;
  conditions.l2 = options.l2.value_or(item.l2.value_or(conditions.l2));
  return conditions;
}

Chip chip_for(const Case& item, const RunOptions& options) {
  Chip chip =
      options.chip ? *options.chip : load_chip(item.chip.empty() ? default_chip_name : item.chip);
  apply_settings(chip, conditions_for(item, options).settings);
  return chip;
}

}  // namespace npusim
