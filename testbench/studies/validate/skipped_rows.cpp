#include "testbench/studies/validate/skipped_rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/repeated_messages.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "testbench/run/result_json.hpp"

namespace npusim {
namespace {

constexpr std::size_t most_counted_names = 50;

struct CountedRows {
  const SkippedRow* first = nullptr;
  std::int64_t count = 0;
};

struct SkippedKind {
  std::vector<CountedRows> by_name;  // the last takes all names past the most that are counted
  std::int64_t count = 0;
};

// In the order of their first rows.
std::vector<SkippedKind> skipped_kinds(const std::vector<SkippedRow>& rows) {
  std::vector<SkippedKind> kinds;
  std::map<std::pair<bool, std::string>, std::size_t> places;
  for (const SkippedRow& row : rows) {
    const auto [place, is_new] =
        places.try_emplace({row.failed, message_kind(row.reason)}, kinds.size());
    if (is_new) kinds.emplace_back();
    auto& [by_name, count] = kinds[place->second];
    ++count;
    const auto same = std::ranges::find_if(
        by_name, [&](const CountedRows& it) { return it.first->name == row.name; });
    if (same != by_name.end()) {
      ++same->count;
    } else if (by_name.size() > most_counted_names) {
      ++by_name.back().count;
    } else {
      by_name.push_back({&row, 1});
    }
  }
  return kinds;
}

}  // namespace

Table skipped_table(const std::vector<SkippedRow>& rows) {
  constexpr std::size_t most_names = 4;
  Table table("Skipped rows");
  for (const auto& [by_name, count] : skipped_kinds(rows)) {
    std::vector<std::string> names;
    for (const CountedRows& named : by_name) {
      if (names.size() > most_names) break;
      names.push_back(names.size() < most_names ? named.first->name : "...");
    }
    table.next_row();
    table.add("Rows", count_cell(static_cast<double>(count)));
    table.add("First", {by_name.front().first->origin});
    table.add("Reason", {by_name.front().first->reason});
    table.add("Names", {fmt::format("{}", fmt::join(names, ", "))});
  }
  return table;
}

std::string skipped_json(const std::vector<SkippedRow>& rows) {
  std::string text;
  for (const SkippedKind& kind : skipped_kinds(rows)) {
    for (std::size_t i = 0; i < kind.by_name.size(); ++i) {
      const auto& [first, count] = kind.by_name[i];
      text += json_line({{"name", i < most_counted_names ? first->name : "(others)"},
                         {"status", first->failed ? "error" : "skipped"},
                         {"error", first->origin + ": " + first->reason},
                         {"count", count},
                         {"version", version()}});
    }
  }
  return text;
}

std::string skipped_sentence(const std::vector<SkippedRow>& rows) {
  const std::int64_t faulty = std::ranges::count_if(rows, &SkippedRow::failed);
  return fmt::format("The figures leave out {}{}; see Skipped rows.",
                     counted(std::ssize(rows), "row"),
                     faulty > 0 ? fmt::format(" ({} faulty)", faulty) : "");
}

}  // namespace npusim
