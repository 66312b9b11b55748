#include "base/escape.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"

namespace npusim {
namespace {

// The length of the UTF-8 character that starts the text; 0 if none does.
std::size_t character_bytes(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned char lead = byte(0);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  // These bounds rule out overlong forms, surrogates and values past U+10FFFF.
  const unsigned char low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned char high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  return first < 0x20 || first == 0x7f ||
         (first == 0xc2 && static_cast<unsigned char>(character.back()) < 0xa0);
}

bool looks_like_formula(std::string_view cell) {
  cell = trim(cell);
  if (cell.find_first_of("=+-@") != 0) return false;
  double number = 0;
  const char* end = cell.data() + cell.size();
  const bool numeric = cell.find_first_not_of("0123456789.e+-") == std::string_view::npos;
  return !numeric || std::from_chars(cell.data(), end, number).ptr != end;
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
  while (!text.empty()) {
    const std::size_t length = character_bytes(text);
    if (length == 0 || is_control(text.substr(0, length))) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    } else {
      result += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return result;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t length = character_bytes(text);
    const std::string_view character = text.substr(0, length == 0 ? 1 : length);
    if (length == 0) {
      result += "\\ufffd";
    } else if (is_control(character)) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(character.back()));
    } else {
      if (character.front() == '"' || character.front() == '\\') result += '\\';
      result += character;
    }
    text.remove_prefix(character.size());
  }
  return result + '"';
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) row += ',';
    row += csv_cell(cells[i]);
  }
  return row + '\n';
}

std::string_view csv_cell_text(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace npusim
