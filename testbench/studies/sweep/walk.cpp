#include "testbench/studies/sweep/walk.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "npu_model/chip/parameters.hpp"
#include "testbench/studies/sweep/base_chip.hpp"

namespace npusim {
namespace {

std::string_view section_of(std::string_view key) { return key.substr(0, key.find('.')); }

std::vector<std::string_view> sections_of(const auto& keys) {
  std::vector<std::string_view> sections;
  for (const std::string_view key : keys) {
    if (std::ranges::count(sections, section_of(key)) == 0) sections.push_back(section_of(key));
  }
  return sections;
}

SweepAxis step_between(const Chip& before, const Chip& after) {
  std::vector<std::string> keys;
  std::vector<std::string> from;
  std::vector<std::string> to;
  for (const Parameter& parameter : chip_parameters()) {
    if (parameter.get(before) == parameter.get(after)) continue;
    keys.emplace_back(parameter.key);
    from.push_back(format_parameter(before, parameter));
    to.push_back(format_parameter(after, parameter));
  }
  return {join_parts(keys), {join_parts(to)}, join_parts(from)};
}

}  // namespace

ChipWalk plan_walk(const Chip& from, const Chip& to) {
  std::vector<std::string_view> differing;
  for (const Parameter& parameter : chip_parameters()) {
    if (parameter.get(from) != parameter.get(to)) differing.push_back(parameter.key);
  }
  if (differing.empty()) {
    fail("--towards has no step to take: {} has every parameter of the base chip", to.name);
  }
  ChipWalk walk{.chips = {from}};
  Chip chip = from;
  for (const std::string_view section : sections_of(differing)) {
    for (const Parameter& parameter : chip_parameters()) {
      if (section_of(parameter.key) == section) parameter.put(chip, parameter.get(to));
    }
    if (!chip_if_valid({}, {.chip = chip})) continue;
    walk.steps.push_back(step_between(walk.chips.back(), chip));
    walk.chips.push_back(chip);
  }
  // With its own name and family, the last has the evidence and the ranges that it has alone.
  walk.chips.back() = to;
  return walk;
}

std::string step_name(const SweepAxis& step) {
  const std::vector<std::string> keys = step.keys();
  return fmt::to_string(fmt::join(sections_of(keys), key_joint));
}

}  // namespace npusim
