#include "base/escape.hpp"

#include <fmt/ranges.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <ranges>

#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

bool looks_like_formula(std::string_view cell) {
  cell = trim(cell);
  if (cell.find_first_of("=+-@") != 0) return false;
  const bool numeric = cell.find_first_not_of("0123456789.e+-") == std::string_view::npos;
  return !numeric || !parse_number<double>(cell);
}

std::string csv_cell(std::string_view text) {
  std::string cell = (looks_like_formula(text) ? "'" : "") + printable(text);
  // Some spreadsheets split at semicolons, where a formula could start again.
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    UChar32 character = 0;                      // negative for stray bytes
    U8_NEXT(text, at, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    const std::string_view bytes = text.substr(start, at - start);
    if (character >= 0 && u_charType(character) != U_CONTROL_CHAR) {
      result += bytes;
    } else {
      for (const unsigned char byte : bytes) result += fmt::format("\\x{:02x}", byte);
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t columns = 0;
  for (std::size_t at = 0; at < text.size();) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(text, at, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) continue;
    const int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    columns += width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
  }
  return columns;
}

std::string csv_row(const std::vector<std::string>& cells) {
  return fmt::format("{}\n", fmt::join(std::views::transform(cells, csv_cell), ","));
}

std::string_view csv_cell_text(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace npusim
