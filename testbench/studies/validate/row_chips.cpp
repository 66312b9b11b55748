#include "testbench/studies/validate/row_chips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "npu_model/chip/chip_file.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {

ChipUse use_for(const Case& item, const Chip& chip) {
  if (item.chip.empty()) return ChipUse::whole;
  if (!is_chip_preset(item.chip)) return ChipUse::none;
  const Chip named = load_chip(item.chip);
  if (named.preset == chip.preset) return ChipUse::whole;
  // A constant in which the two presets differ is part of what tells them apart.
  const Chip extended = load_chip(chip.preset);
  const auto is_shared = [&](const std::string& key) {
    return get_parameter(named, key) == get_parameter(extended, key);
  };
  return named.family == chip.family && std::ranges::all_of(chip.fitted_keys, is_shared)
             ? ChipUse::constants
             : ChipUse::none;
}

void choose_chip(ValidatedRow& row, const RunOptions& options) {
  Case item = row.item;
  RunOptions own = options;
  if (!options.chip) {
    if (item.chip.empty()) {
      row.notes.push_back(fmt::format("no chip is named; assumed {}", default_chip_name));
    }
  } else if (const ChipUse use = use_for(item, *options.chip); use != ChipUse::whole) {
    const Chip named = load_chip(item.chip);
    own.chip = named;
    if (use == ChipUse::constants) {
      for (const std::string& key : options.chip->fitted_keys) {
        set_parameter(*own.chip, key, get_parameter(*options.chip, key));
      }
    }
    row.notes.push_back(fmt::format("measured on {}, for which --chip {} does not stand in{}",
                                    named.name, options.chip->name,
                                    own.chip == named ? "" : "; took only its fitted constants"));
  }
  // Thus the measured clock stays.
  if (own.chip) item.chip.clear();
  row.chip = chip_for(item, own);
  row.conditions = conditions_for(item, own);
}

Chip chip_to_fit(const std::vector<ValidatedRow>& rows, const RunOptions& options) {
  Chip fallback = chip_for({}, options);
  if (options.chip) return fallback;
  std::map<std::string, std::int64_t> rows_of;
  for (const ValidatedRow& row : rows) {
    // Such a row was scored on the default chip, and the fitted one will stand in for it.
    if (row.item.chip.empty()) return fallback;
    if (use_for(row.item, fallback) != ChipUse::none) ++rows_of[row.chip.preset];
  }
  if (rows_of.empty()) return fallback;
  const auto most = std::ranges::max_element(rows_of, {}, [](const auto& it) { return it.second; });
  return chip_for({.chip = most->first}, options);
}

}  // namespace npusim
