// Helpers for names that people type.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

std::string to_lower(std::string_view text);
std::string_view trim(std::string_view text);

// The known name that `typed` looks like a slip for, if there is one.
std::optional<std::string> closest_name(std::string_view typed,
                                        const std::vector<std::string>& known);

// "; did you mean 'x'?", or nothing: the tail of an error message.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

}  // namespace npusim
