#include "testbench/programs/cc/owning_classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "testbench/programs/cc/tokens.hpp"

namespace npusim::cc {

std::optional<std::string> class_unsafe_to_copy(std::string_view preprocessed) {
  const std::vector<std::string_view> tokens = tokens_of(preprocessed);
  const auto token = [&](std::size_t at) { return at < tokens.size() ? tokens[at] : ";"; };
  const auto end_of_head = [&](std::size_t at) {
    while (token(at) != ";" && token(at) != "{") ++at;
    return at;
  };
  // `Name(const Name&)` or `Name(Name&&)`. A defaulted copy shares what the class holds.
  const auto says_how_to_copy = [&](std::size_t name) {
    std::size_t at = name + (token(name + 2) == "const" ? 3 : 2);
    if (token(at) != token(name) || token(at + 1) == ":") return false;
    while (token(at) != "&" && token(at) != ")" && token(at) != ";") ++at;
    return token(at) == "&" && (token(at + 1) == "&" || token(end_of_head(at) - 1) != "default");
  };
  // Else `~` is an operator, or the destructor is being called.
  const std::set<std::string_view> before_destructor{";", "{",       "}",      ":",        ")",
                                                     "]", "virtual", "inline", "constexpr"};

  std::set<std::string_view> safe;
  std::vector<std::string_view> destructors;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (token(at + 1) != "(") continue;
    if (says_how_to_copy(at)) safe.insert(tokens[at]);
    if (token(at - 1) != "~" || !before_destructor.contains(token(at - 2))) continue;
    if (token(at + 2) != ")" && token(at + 2) != "void") continue;
    const std::size_t end = end_of_head(at);
    const bool is_idle =
        token(end - 1) == "default" || (token(end) == "{" && token(end + 1) == "}");
    if (!is_idle && !is_in_system_header(preprocessed, tokens[at]))
      destructors.push_back(tokens[at]);
  }
  const auto unsafe = std::ranges::find_if(
      destructors, [&](std::string_view name) { return !safe.contains(name); });
  if (unsafe == destructors.end()) return std::nullopt;
  return fmt::format("{} ({})", *unsafe, place_of(preprocessed, *unsafe));
}

}  // namespace npusim::cc
