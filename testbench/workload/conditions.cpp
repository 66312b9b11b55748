#include "testbench/workload/conditions.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"

namespace npusim {

std::vector<Condition> all_conditions() {
  std::vector<Condition> all;
  for_each_condition([&](const Condition& condition) { all.push_back(condition); });
  return all;
}

bool is_case_condition(std::string_view key) {
  bool found = false;
  for_each_case_condition([&](const Condition& condition) { found |= condition.key == key; });
  return found;
}

void parse_word(std::string_view, std::string_view text, std::string& word) { word = trim(text); }

std::string condition_text(const std::string& word) { return word; }
std::string condition_text(bool flag) { return flag ? "on" : "off"; }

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
