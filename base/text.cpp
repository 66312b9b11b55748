#include "base/text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace npusim {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min({text.size(), text.find('\n'), text.find('\0'), std::size_t{72}});
  if (length == text.size()) return std::string(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;  // keeps characters whole
  return std::string(text.substr(0, length)) + "...";
}

std::string counted(std::int64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::optional<std::string> closest_name(std::string_view typed,
                                        const std::vector<std::string>& known) {
  const std::string lower = to_lower(typed);
  std::optional<std::string> best;
  std::size_t to_beat = std::clamp<std::size_t>(lower.size() / 4, 1, 3) + 1;
  for (const std::string& name : known) {
    if (lower.size() >= name.size() + to_beat) continue;
    if (const std::size_t distance = edit_distance(lower, to_lower(name)); distance < to_beat) {
      to_beat = distance;
      best = name;
    }
  }
  return best;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& known) {
  const auto name = closest_name(typed, known);
  return name ? "; did you mean '" + *name + "'?" : "";
}

}  // namespace npusim
