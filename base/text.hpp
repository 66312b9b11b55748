// Helpers for names that people type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);

// The start of a user's text, short enough for a message.
std::string excerpt(std::string_view text);

// "1 case", "2 cases".
std::string counted(std::int64_t count, std::string_view noun);

// Edits from a to b, where swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The known name that `typed` looks like a slip for, if there is one.
std::optional<std::string> closest_name(std::string_view typed,
                                        const std::vector<std::string>& known);

// "; did you mean 'x'?", or nothing: the tail of an error message.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

}  // namespace npusim
