#include "testbench/run/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/draws.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {

std::vector<std::string> variable_keys() {
  std::vector<std::string> keys{"chip"};
  for_each_case_condition([&](const Condition& condition) { keys.emplace_back(condition.key); });
  return keys;
}

Conditions conditions_for(const Case& item, const RunOptions& options) {
  Conditions conditions;
  const bool replaced = options.chip && !item.chip.empty();
  if (item.clock_mhz && !replaced) {
    conditions.settings.push_back(fmt::format("clock_mhz={}", *item.clock_mhz));
  }
  std::ranges::copy(options.settings, std::back_inserter(conditions.settings));
  const auto take = []<class T>(const Condition&, T& value, const Given<T>& given) {
    if (given != Given<T>{}) value = *std::optional<T>(given);
  };
  for_each_case_condition(take, conditions, item);
  for_each_condition(take, conditions, options);
  return conditions;
}

Chip chip_for(const Case& item, const RunOptions& options) {
  Chip chip =
      options.chip ? *options.chip : load_chip(item.chip.empty() ? default_chip_name : item.chip);
  const std::vector<std::string> settings = conditions_for(item, options).settings;
  apply_settings(chip, settings);
  return drawn_chip(chip, options.draw, settings);
}

}  // namespace npusim
