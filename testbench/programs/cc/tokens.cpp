#include "testbench/programs/cc/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>

namespace npusim::cc {
namespace {

bool is_digit(char sign) { return std::isdigit(static_cast<unsigned char>(sign)) != 0; }

bool is_word_sign(char sign) {
  const auto code = static_cast<unsigned char>(sign);
  return std::isalnum(code) != 0 || sign == '_' || sign == '$' || sign == '\\' || code > 0x7f;
}

std::size_t end_of_quoted(std::string_view text, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < text.size() && text[at] != text[quote] && text[at] != '\n') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return at + 1;
}

std::size_t end_of_raw_string(std::string_view text, std::size_t quote) {
  const std::size_t open = text.find('(', quote);
  const std::string closing = fmt::format("){}\"", text.substr(quote + 1, open - quote - 1));
  return std::min(text.find(closing, open), text.size()) + closing.size();
}

std::size_t end_of_token(std::string_view text, std::size_t start) {
  if (text[start] == '"' || text[start] == '\'') return end_of_quoted(text, start);
  if (!is_word_sign(text[start])) return start + 1;
  std::size_t end = start;
  // A number may have apostrophes between its digits.
  while (end < text.size() &&
         (is_word_sign(text[end]) || (text[end] == '\'' && is_digit(text[start])))) {
    ++end;
  }
  const bool is_raw = text[end - 1] == 'R' && end - start <= 3 && text.substr(end).starts_with('"');
  return is_raw ? end_of_raw_string(text, end) : end;
}

// A line of a raw string may start as a marker does.
std::string_view since_line_marker(std::string_view text, std::string_view token) {
  constexpr std::string_view start = "\n# ";
  const std::string_view before = text.substr(0, token.data() - text.data());
  for (std::size_t at = before.size(); at > 0;) {
    at = before.rfind(start, at - 1);
    if (at == std::string_view::npos) break;
    const std::string_view marker = before.substr(at + start.size());
    const std::string_view rest(std::ranges::find_if_not(marker, is_digit), marker.end());
    if (rest.size() < marker.size() && rest.starts_with(" \"")) return marker;
  }
  return "1 \"\"\n";
}

}  // namespace

std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '#') {
      at = text.find('\n', at);
    } else if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      ++at;
    } else {
      at += tokens.emplace_back(text.substr(at, end_of_token(text, at) - at)).size();
    }
  }
  return tokens;
}

bool is_word(std::string_view token) { return is_word_sign(token[0]) && !is_digit(token[0]); }

std::string place_of(std::string_view text, std::string_view token) {
  const std::string_view since_marker = since_line_marker(text, token);
  const std::size_t quote = since_marker.find('"');
  std::uint32_t first_line = 0;
  std::from_chars(since_marker.data(), since_marker.data() + since_marker.size(), first_line);
  return fmt::format("{}:{}",
                     since_marker.substr(quote + 1, end_of_quoted(since_marker, quote) - quote - 2),
                     first_line + std::ranges::count(since_marker, '\n') - 1);
}

std::string resumed_after(std::string_view text, std::string_view token) {
  const std::string place = place_of(text, token);
  const std::size_t colon = place.rfind(':');
  const std::size_t end = token.data() + token.size() - text.data();
  return fmt::format("\n# {} \"{}\"{}\n{:{}}", place.substr(colon + 1), place.substr(0, colon),
                     is_in_system_header(text, token) ? " 3" : "", "",
                     end - text.rfind('\n', end - 1) - 1);
}

// The marker's flag 3 says so.
bool is_in_system_header(std::string_view text, std::string_view token) {
  const std::string_view since_marker = since_line_marker(text, token);
  const std::string_view marker = since_marker.substr(0, since_marker.find('\n'));
  return marker.ends_with(" 3") || marker.ends_with(" 3 4");
}

}  // namespace npusim::cc
