#include "testbench/studies/validate/launch_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace npusim {

std::string sort_launches(std::vector<const ProfiledRow*>& launches) {
  const auto all_have = [&](std::optional<double> ProfiledRow::* member) {
    return std::ranges::all_of(launches,
                               [&](const ProfiledRow* it) { return (it->*member).has_value(); });
  };
  const bool timed = all_have(&ProfiledRow::start_us);
  const bool numbered = all_have(&ProfiledRow::task);
  std::ranges::stable_sort(launches, {}, [&](const ProfiledRow* it) {
    return std::pair(timed ? it->start_us : std::nullopt, numbered ? it->task : std::nullopt);
  });
  const std::string_view instead = numbered ? "by their Task ID" : "as in the file";
  if (!timed) return fmt::format("Start times are missing, so launches are ordered {}.", instead);
  // No two launches of one stream start together.
  std::set<std::pair<std::string_view, std::optional<double>>> starts;
  for (const ProfiledRow* launch : launches) starts.emplace(launch->stream, launch->start_us);
  if (starts.size() == launches.size()) return "";
  return fmt::format(
      "Some start times are equal, as when a spreadsheet has rounded them; those launches are "
      "ordered {}.",
      instead);
}

}  // namespace npusim
