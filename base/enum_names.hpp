// Enumerations that people read and type. Each numbers its values from 0, and has a `name_of` whose
// switch the compiler checks, and which gives "" for any other number.
#pragma once

#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace npusim {

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { name_of(value); };

template <NamedEnum Enum>
std::vector<std::string_view> names_of() {
  std::vector<std::string_view> names;
  const auto next = [&] { return name_of(static_cast<Enum>(names.size())); };
  while (!next().empty()) names.push_back(next());
  return names;
}

// The place of `text` among the names, in any letter case. Throws, naming `what`, for another word.
std::size_t choose_name(std::string_view what, std::string_view text,
                        std::span<const std::string_view> names);

template <NamedEnum Enum>
Enum parse_name(std::string_view what, std::string_view text) {
  return static_cast<Enum>(choose_name(what, text, names_of<Enum>()));
}

}  // namespace npusim
