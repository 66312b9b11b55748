// Splits preprocessed C++ just far enough to find launches and kernels: into words, literals and
// single signs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace npusim::cc {

// Each is a part of the text. Line markers and pragmas are left out.
std::vector<std::string_view> tokens_of(std::string_view text);

bool is_word(std::string_view token);

// "add.asc:12", by the line markers.
std::string place_of(std::string_view text, std::string_view token);
// A line marker and blanks, so that what follows them is where it was after the token.
std::string resumed_after(std::string_view text, std::string_view token);
bool is_in_system_header(std::string_view text, std::string_view token);

}  // namespace npusim::cc
