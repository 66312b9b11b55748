// The binary files that people hand to npusim by mistake, and what to do with each.
#pragma once

#include <string>
#include <string_view>

namespace npusim {

// Throws, with advice, if a file that starts with these bytes is of such a kind.
void refuse_binary_file(const std::string& name, std::string_view start);

}  // namespace npusim
