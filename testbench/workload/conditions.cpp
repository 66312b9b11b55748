#include "testbench/workload/conditions.hpp"

#include <fmt/ranges.h>

namespace npusim {

bool is_case_condition(std::string_view key) {
  bool found = false;
  for_each_case_condition([&](const Condition& condition) { found |= condition.key == key; });
  return found;
}

std::string conditions_text(const Conditions& conditions) {
  std::vector<std::string> phrases;
  const auto add = [&](const Condition& condition, const auto& value, const auto& fallback) {
    if (value == fallback && !is_case_condition(condition.key)) return;
    phrases.push_back(fmt::format(fmt::runtime(condition.phrase),
                                  fmt::arg("values", condition_text(value)), fmt::arg("s", ""),
                                  fmt::arg("partly", "")));
  };
  for_each_condition(add, conditions, Conditions());
  return fmt::to_string(fmt::join(phrases, ", "));
}

std::string condition_text(const CoreList& cores) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cores.size(); first = ++last) {
    while (last + 1 < cores.size() && cores[last + 1] - 1 == cores[last]) ++last;
    ranges.push_back(std::to_string(cores[first]));
    if (last > first) ranges.back() += fmt::format("-{}", cores[last]);
  }
  return ranges.empty() ? "none" : fmt::format("{}", fmt::join(ranges, ","));
}

}  // namespace npusim
