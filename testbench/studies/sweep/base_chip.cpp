#include "testbench/studies/sweep/base_chip.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "npu_model/chip/parameters.hpp"

namespace npusim {
namespace {

std::string value_in_force(const std::string& key, const Chip& chip, const Conditions& conditions) {
  if (is_parameter_key(key)) return format_parameter(chip, find_parameter(key));
  std::string text = chip.name;
  const auto take = [&](const Condition& condition, const auto& word) {
    if (condition.key == key) text = condition_text(word);
  };
  for_each_case_condition(take, conditions);
  return text;
}

// A name does not identify a chip: it has several spellings, and a file may take a preset's.
std::string own_chip_among(const SweepAxis& axis, const std::string& name,
                           const std::vector<Case>& cases, const RunOptions& options) {
  bool name_is_taken = false;
  for (const std::string& value : axis.values) {
    std::string listed = axis.part(value, "chip");
    RunOptions moved = options;
    moved.chip = load_chip(listed);
    const auto keeps_its_chip = [&](const Case& item) {
      return chip_if_valid(item, moved) == chip_if_valid(item, options);
    };
    if (std::ranges::all_of(cases, keeps_its_chip)) return listed;
    name_is_taken = name_is_taken || listed == name;
  }
  return name_is_taken ? name + " (as given)" : name;
}

}  // namespace

std::optional<Chip> chip_if_valid(const Case& item, const RunOptions& options) {
  try {
    return chip_for(item, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::map<std::string, std::string> common_values(const std::vector<std::string>& keys,
                                                 const std::vector<Case>& cases,
                                                 const RunOptions& options) {
  std::map<std::string, std::set<std::string>> found;
  for (const Case& item : cases) {
    const std::optional<Chip> chip = chip_if_valid(item, options);
    if (!chip || item.bad() != nullptr) continue;
    const Conditions conditions = conditions_for(item, options);
    for (const std::string& key : keys) found[key].insert(value_in_force(key, *chip, conditions));
  }
  std::map<std::string, std::string> common;
  for (const std::string& key : keys)
    common[key] = found[key].size() == 1 ? *found[key].begin() : "";
  return common;
}

void find_own_values(std::vector<SweepAxis>& axes, const std::vector<Case>& cases,
                     const RunOptions& options) {
  for (SweepAxis& axis : axes) {
    std::map<std::string, std::string> common = common_values(axis.keys(), cases, options);
    if (std::ranges::any_of(common, [](const auto& entry) { return entry.second.empty(); }))
      continue;
    if (axis.has_key("chip")) common["chip"] = own_chip_among(axis, common["chip"], cases, options);
    std::vector<std::string> parts;
    for (const std::string& key : axis.keys()) parts.push_back(common[key]);
    axis.own = join_parts(parts);
  }
}

Chip common_chip(const std::vector<Case>& cases, const RunOptions& options) {
  std::optional<Chip> common;
  for (const Case& item : cases) {
    if (item.bad() != nullptr) continue;
    const Chip chip = chip_for(item, options);
    if (common && chip != *common) {
      fail("--towards starts from one chip, but the cases differ in chip or clock; give --chip");
    }
    common = chip;
  }
  return common ? *common : chip_for({}, options);
}

}  // namespace npusim
