#include "testbench/workload/conditions.hpp"

#include <fmt/ranges.h>

namespace npusim {

bool is_case_condition(std::string_view key) {
  bool found = false;
  for_each_case_condition([&](const Condition& condition) { found |= condition.key == key; });
  return found;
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
