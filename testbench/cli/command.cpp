#include "testbench/cli/command.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"

namespace npusim {

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  const std::vector<std::string> values = list(name);
  return values.empty() ? std::string(fallback) : values.back();
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  const auto found = given.find(name);
  return found == given.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t least,
                                               std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  return parse_integer(text(name), name, least, most);
}

std::optional<double> Arguments::positive_number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::optional<double> number = parse_number<double>(trim(text(name)));
  if (!number || !std::isfinite(*number) || *number <= 0) {
    fail("{} is '{}', but must be a number above 0", name, text(name));
  }
  return number;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    items.emplace_back(trim(text.substr(0, comma)));
  }
  return items;
}

std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least,
                           std::int64_t most) {
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(trim(text));
  if (!number || *number < least || *number > most) {
    fail("{} is '{}', but must be a whole number from {} to {}", what, text, least, most);
  }
  return *number;
}

std::optional<double> parse_quantity(std::string_view text, std::string_view unit) {
  text = trim(text);
  if (text.ends_with(unit)) text.remove_suffix(unit.size());
  const std::optional<double> number = parse_number<double>(trim(text));
  return number >= 0 && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace npusim
